// The least-squares problem of one user or item, given the whitened vectors y of its entries:
//
//   (I + sum c y y') x = sum t y
//
// Conjugate gradients solve it in passes over the entries, each linear in their number and in the
// width. Whitening leaves the matrix near I, so that few passes are needed.
#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace rankfold::blend {

class RowSystem {
 public:
  // The width of the vectors is a multiple of this.
  static constexpr size_t kWidthStep = 16;

  struct Entry {
    const float* vector = nullptr;
    float confidence = 0;  // c, at least 0
    float target = 0;      // t

    // An entry of this strength or opinion, with confidence `unit` for each 1 of it.
    static Entry Of(const float* vector, float weight, float unit) {
      return {vector, std::abs(weight) * unit, weight * (unit + 1)};
    }
  };

  std::vector<Entry> entries;

  // Takes at most `steps` from the given x.
  void Refine(std::span<float> x, int steps);
  // To the precision of a float.
  std::vector<float> Solve(size_t width);

 private:
  std::vector<float> work_;
};

}  // namespace rankfold::blend
