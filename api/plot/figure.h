// Draws a row of charts as one SVG image that needs no script, font or other file.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

// A panel with more dots draws this many, evenly chosen, and then one in every patch that would
// be left blank. The image stays small, and still shows both density and outliers.
inline constexpr size_t kPlottedDots = 5000;

struct Mark {
  double x = 0;
  double y = 0;
  size_t colour = 0;
};

// Left out where it would cover an earlier one.
struct Caption {
  Mark at;
  std::string text;
};

struct Panel {
  std::string title;
  std::string x_label;
  std::string y_label;
  double width = 520;  // in pixels, axes included
  std::vector<Mark> dots;
  std::vector<Mark> bars;  // from 0 to y, at whole x
  std::vector<Mark> line;
  std::vector<Caption> captions;
};

struct Figure {
  std::string title;
  std::vector<Panel> panels;
  std::vector<std::string> legend;  // what each colour means
};

// Any text is safe: it is escaped, and shortened to fit.
std::string RenderSvg(const Figure& figure);

// Throws UsageError unless `path` is empty or ends in .svg, so that a slip cannot overwrite data or
// put SVG in a file named .png.
void CheckPlotPath(const std::string& path);
void SaveSvg(const Figure& figure, const std::string& path);

}  // namespace rankfold
