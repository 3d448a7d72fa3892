// One axis of a chart: the map from numbers to pixels, and ticks at round numbers.
#pragma once

#include <string>
#include <vector>

namespace rankfold {

struct Tick {
  double pixel = 0;
  std::string label;
};

class Scale {
 public:
  // Shows [low, high] and a margin between the two pixels.
  Scale(double low, double high, double first_pixel, double last_pixel);

  double Pixel(double value) const;
  // No two labels are the same. `whole` keeps to whole numbers, and out of the margin.
  std::vector<Tick> Ticks(bool whole) const;

 private:
  double margin_;
  double low_;
  double high_;
  double first_pixel_;
  double last_pixel_;
};

}  // namespace rankfold
