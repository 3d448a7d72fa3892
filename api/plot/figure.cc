#include "api/plot/figure.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <limits>
#include <system_error>

#include "api/plot/scale.h"
#include "engine/base/error.h"

namespace rankfold {
namespace {

constexpr double kPlotTop = 68;
constexpr double kPlotBottom = 448;
constexpr double kPanelHeight = 500;
constexpr double kLetterWidth = 7;
constexpr double kLineHeight = 18;
constexpr size_t kLegendEntries = 20;

std::string Colour(size_t number) {
  constexpr std::array kColours = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                                   "#d55e00", "#6a3d9a", "#8c564b", "#a6b727", "#555555"};
  if (number < kColours.size()) return kColours[number];
  // Steps of the golden angle keep neighbouring numbers apart.
  return fmt::format("hsl({},70%,{}%)", number * 137 % 360, 35 + 15 * (number % 3));
}

// `text` as XML character data, cut to about `pixels`.
std::string FitText(std::string_view text, double pixels) {
  std::string out;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    UChar32 code = 0;
    U8_NEXT(bytes, next, text.size(), code);
    pixels -= code >= 0x2E80 ? 2 * kLetterWidth : kLetterWidth;
    if (pixels < 0) return out + "…";
    if (code < ' ' || code == 0xFFFE || code == 0xFFFF) {
      out += ' ';
    } else if (code == '<' || code == '>' || code == '&') {
      out += code == '<' ? "&lt;" : code == '>' ? "&gt;" : "&amp;";
    } else {
      out += text.substr(start, next - start);
    }
  }
  return out;
}

std::string TextElement(double x, double y, std::string_view text, double pixels,
                        std::string_view attributes) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes,
                     FitText(text, pixels));
}

Scale ScaleOf(const Panel& panel, double Mark::*coordinate, double first, double last) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  const auto include = [&](double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  };
  for (const Mark& dot : panel.dots) include(dot.*coordinate);
  for (const Mark& corner : panel.line) include(corner.*coordinate);
  for (const Mark& bar : panel.bars) {
    include(Mark{bar.x - 0.5, 0}.*coordinate);
    include(Mark{bar.x + 0.5, bar.y}.*coordinate);
  }
  if (low > high) include(0);
  return {low, high, first, last};
}

class PanelPainter {
 public:
  PanelPainter(const Panel& panel, double offset)
      : panel_(panel),
        offset_(offset),
        y_(ScaleOf(panel, &Mark::y, kPlotBottom, kPlotTop)),
        left_(offset + LeftMargin(y_)),
        right_(offset + panel.width - 24),
        x_(ScaleOf(panel, &Mark::x, left_, right_)) {}

  std::string Paint() const { return Grid() + Titles() + Bars() + Dots() + Line() + Captions(); }

 private:
  static double LeftMargin(const Scale& scale) {
    size_t letters = 0;
    for (const Tick& tick : scale.Ticks(false)) letters = std::max(letters, tick.label.size());
    return 42 + kLetterWidth * static_cast<double>(letters);
  }

  std::string Grid() const {
    std::string path;
    std::string labels;
    for (const Tick& tick : x_.Ticks(!panel_.bars.empty())) {
      path += fmt::format("M{:.1f} {}V{}", tick.pixel, kPlotTop, kPlotBottom);
      labels += TextElement(tick.pixel, kPlotBottom + 17, tick.label, 200, "text-anchor='middle'");
    }
    for (const Tick& tick : y_.Ticks(false)) {
      path += fmt::format("M{} {:.1f}H{}", left_, tick.pixel, right_);
      labels += TextElement(left_ - 6, tick.pixel + 4, tick.label, 200, "text-anchor='end'");
    }
    return fmt::format(
        "<path d='{}' stroke='#e8e8e8'/>\n"
        "<rect x='{}' y='{}' width='{}' height='{}' fill='none' stroke='#888'/>\n{}",
        path, left_, kPlotTop, right_ - left_, kPlotBottom - kPlotTop, labels);
  }

  std::string Titles() const {
    const double middle = (left_ + right_) / 2;
    const double width = right_ - left_;
    return TextElement(left_, kPlotTop - 9, panel_.title, width, "font-weight='bold'") +
           TextElement(middle, kPlotBottom + 38, panel_.x_label, width, "text-anchor='middle'") +
           TextElement(-(kPlotTop + kPlotBottom) / 2, offset_ + 22, panel_.y_label,
                       kPlotBottom - kPlotTop, "text-anchor='middle' transform='rotate(-90)'");
  }

  std::string Bars() const {
    std::string out;
    for (const Mark& bar : panel_.bars) {
      out += fmt::format("<path d='M{:.1f} {:.1f}V{:.1f}H{:.1f}V{:.1f}z' fill='{}'/>\n",
                         x_.Pixel(bar.x - 0.4), y_.Pixel(0), y_.Pixel(bar.y), x_.Pixel(bar.x + 0.4),
                         y_.Pixel(0), Colour(bar.colour));
    }
    return out;
  }

  std::string Dots() const {
    constexpr double kPatch = 7;
    const size_t count = panel_.dots.size();
    const bool crowded = count > 1000;
    std::string out = fmt::format("<g fill-opacity='{}'>\n", crowded ? 0.45 : 0.75);
    absl::flat_hash_set<std::pair<int, int>> inked;
    const auto draw = [&](const Mark& dot, bool always) {
      const double x = x_.Pixel(dot.x);
      const double y = y_.Pixel(dot.y);
      if (inked.emplace(static_cast<int>(x / kPatch), static_cast<int>(y / kPatch)).second ||
          always) {
        out += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='{}'/>\n", x, y,
                           crowded ? 2 : 3, Colour(dot.colour));
      }
    };
    // A prime stride visits distinct dots in a mixed order, so no colour is always on top.
    constexpr size_t kStride = 4294967291;
    for (size_t i = 0; i < std::min(count, kPlottedDots); ++i) {
      draw(panel_.dots[i * kStride % count], true);
    }
    for (const Mark& dot : panel_.dots) draw(dot, false);
    return out + "</g>\n";
  }

  std::string Line() const {
    if (panel_.line.empty()) return "";
    std::string corners;
    for (const Mark& corner : panel_.line) {
      corners += fmt::format("{:.1f},{:.1f} ", x_.Pixel(corner.x), y_.Pixel(corner.y));
    }
    return fmt::format("<polyline points='{}' fill='none' stroke='#d55e00' stroke-width='2'/>\n",
                       corners);
  }

  std::string Captions() const {
    constexpr double kWidest = 170;
    struct Place {
      double x, y, width;
    };
    std::vector<Place> taken;
    std::string out;
    for (const Caption& caption : panel_.captions) {
      Place place{x_.Pixel(caption.at.x) + 5, y_.Pixel(caption.at.y) - 5,
                  std::min(kWidest, kLetterWidth * static_cast<double>(caption.text.size()))};
      const bool leftwards = place.x + place.width > right_;
      if (leftwards) place.x -= place.width + 10;
      const auto covers = [&](const Place& other) {
        return std::abs(place.y - other.y) < 13 && place.x < other.x + other.width &&
               other.x < place.x + place.width;
      };
      if (std::any_of(taken.begin(), taken.end(), covers)) continue;
      taken.push_back(place);
      out += TextElement(leftwards ? place.x + place.width : place.x, place.y, caption.text,
                         kWidest, leftwards ? "text-anchor='end'" : "");
    }
    return "<g stroke='white' stroke-width='3' stroke-linejoin='round' paint-order='stroke'>\n" +
           out + "</g>\n";
  }

  const Panel& panel_;
  double offset_;
  Scale y_;
  double left_;
  double right_;
  Scale x_;
};

}  // namespace

std::string RenderSvg(const Figure& figure) {
  std::string body;
  double width = 0;
  for (const Panel& panel : figure.panels) {
    body += PanelPainter(panel, width).Paint();
    width += panel.width;
  }
  double height = kPanelHeight;
  for (size_t i = 0; i < std::min(figure.legend.size(), kLegendEntries); ++i) {
    body +=
        fmt::format("<rect x='16' y='{}' width='11' height='11' fill='{}'/>\n", height, Colour(i));
    body += TextElement(34, height + 10, figure.legend[i], width - 50, "");
    height += kLineHeight;
  }
  if (figure.legend.size() > kLegendEntries) {
    body += TextElement(34, height + 10,
                        fmt::format("and {} more", figure.legend.size() - kLegendEntries), 200, "");
    height += kLineHeight;
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "role='img' font-family='sans-serif' font-size='12' fill='#222'>\n<title>{2}</title>\n"
      "<rect width='{0}' height='{1}' fill='white'/>\n{3}{4}</svg>\n",
      width, height + 8, FitText(figure.title, width),
      TextElement(16, 28, figure.title, 0.7 * width, "font-size='16'"), body);
}

void CheckPlotPath(const std::string& path) {
  if (!path.empty() && !absl::EndsWithIgnoreCase(path, ".svg")) {
    throw UsageError("--plot writes SVG, so '{}' must end in .svg", path);
  }
}

void SaveSvg(const Figure& figure, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  file << RenderSvg(figure);
  file.close();
  if (!file) {
    throw Error("cannot write the plot to {}: {}", path, std::generic_category().message(errno));
  }
}

}  // namespace rankfold
