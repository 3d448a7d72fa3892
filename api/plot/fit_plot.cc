#include "api/plot/fit_plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace rankfold {

void FitPlot::Add(std::span<const double> row) {
  ++seen_;
  if (sample_.size() < kPlottedDots) {
    sample_.emplace_back(row.begin(), row.end());
  } else if (const uint64_t place = random_.Below(seen_); place < kPlottedDots) {
    sample_[place].assign(row.begin(), row.end());
  }
}

Figure FitPlot::Draw(const LinearModel& model) const {
  constexpr int kCurvePieces = 200;
  const bool curve = formula_.inputs == 1;
  const std::string& target = names_.back();
  const std::string across = curve ? names_[0] : "fitted " + target;
  Panel fit{.title = "Data and fit", .x_label = across, .y_label = target};
  Panel residuals{.title = "Residuals", .x_label = across, .y_label = target + " less its fit"};
  for (const std::vector<double>& row : sample_) {
    const double fitted = formula_.Predict(model.coefficients, row);
    const double x = curve ? row[0] : fitted;
    fit.dots.push_back({x, row.back()});
    residuals.dots.push_back({x, row.back() - fitted});
  }
  const auto [first, last] = std::ranges::minmax(fit.dots, {}, &Mark::x);
  for (int piece = 0; piece <= kCurvePieces; ++piece) {
    const double x = std::lerp(first.x, last.x, static_cast<double>(piece) / kCurvePieces);
    fit.line.push_back({x, curve ? formula_.Predict(model.coefficients, {&x, 1}) : x});
  }
  residuals.line = {{first.x, 0}, {last.x, 0}};
  std::string title = fmt::format("Fit of {} to {} rows", target, seen_);
  if (seen_ > sample_.size()) title += fmt::format(" ({} drawn at random)", sample_.size());
  if (!std::isnan(model.unexplained)) title += fmt::format(", R² = {:.4f}", 1 - model.unexplained);
  return {.title = title, .panels = {fit, residuals}};
}

}  // namespace rankfold
