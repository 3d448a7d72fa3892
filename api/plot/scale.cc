#include "api/plot/scale.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace rankfold {
namespace {

// The least of 1, 2 or 5 times a power of ten that reaches `least`.
double RoundStep(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

std::string TickLabel(double value, double step, double largest) {
  if (value == 0) return "0";
  const int last_digit = static_cast<int>(std::floor(std::log10(step) + 1e-9));
  if (largest < 1e7 && largest > 1e-4) {
    return fmt::format("{:.{}f}", value, std::max(0, -last_digit));
  }
  const int first_digit = static_cast<int>(std::floor(std::log10(largest)));
  return fmt::format("{:.{}e}", value, std::max(0, first_digit - last_digit));
}

}  // namespace

Scale::Scale(double low, double high, double first_pixel, double last_pixel)
    : first_pixel_(first_pixel), last_pixel_(last_pixel) {
  const double size = std::max(std::abs(low), std::abs(high));
  margin_ = 0.05 * high - 0.05 * low;
  if (margin_ <= 1e-13 * size) margin_ = size > 0 ? 0.1 * size : 1;
  low_ = low - margin_;
  high_ = high + margin_;
}

double Scale::Pixel(double value) const {
  return first_pixel_ + (value - low_) / (high_ - low_) * (last_pixel_ - first_pixel_);
}

std::vector<Tick> Scale::Ticks(bool whole) const {
  const double largest = std::max(std::abs(low_), std::abs(high_));
  const auto step_for = [&](double pixels) {
    const double step = RoundStep((high_ - low_) * pixels / std::abs(last_pixel_ - first_pixel_));
    return whole ? std::max(1.0, step) : step;
  };
  const size_t letters = TickLabel(-largest, step_for(45), largest).size();
  const double step = step_for(std::max(whole ? 25 : 45.0, 7.5 * static_cast<double>(letters)));
  std::vector<Tick> ticks;
  for (double count = std::ceil(low_ / step); count * step <= high_; ++count) {
    if (whole && (count * step < low_ + margin_ || count * step > high_ - margin_)) continue;
    ticks.push_back({Pixel(count * step), TickLabel(count * step, step, largest)});
  }
  return ticks;
}

}  // namespace rankfold
