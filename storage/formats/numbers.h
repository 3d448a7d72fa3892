// Numbers as people and spreadsheets write them: 4.5, 4,5, +1e3, 1,234.5, 1.234,5, 1 234.
// Only one shape is in doubt, that of 1,234 and 1.234, and the rest of its column settles it.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace rankfold {

// What each mark means in the doubtful shape.
struct NumberStyle {
  enum Meaning : uint8_t { kDecimal, kThousands, kUnclear };
  Meaning point = kDecimal;
  Meaning comma = kUnclear;
};

inline constexpr NumberStyle kDecimalPoint = {NumberStyle::kDecimal, NumberStyle::kThousands};
inline constexpr NumberStyle kDecimalComma = {NumberStyle::kThousands, NumberStyle::kDecimal};

// The style that these cells prove, if any do.
std::optional<NumberStyle> ProvenStyle(std::span<const std::string_view> cells);

std::optional<double> ParseWrittenNumber(std::string_view text, NumberStyle style);

// The common case alone, for hot loops, where passing a std::optional costs as much as parsing.
inline bool ParsePlainNumber(std::string_view text, NumberStyle style, double& number) {
  if (style.point != NumberStyle::kDecimal) return false;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number);
}

// Nothing unless `text` is a finite number. Throws FileError if the style leaves it in doubt.
inline std::optional<double> ParseNumber(std::string_view text, NumberStyle style = {}) {
  double number = 0;
  return ParsePlainNumber(text, style, number) ? number : ParseWrittenNumber(text, style);
}

[[noreturn]] void RefuseNumber(std::string_view text, std::string_view noun);

inline double RequireNumber(std::string_view text, std::string_view noun, NumberStyle style = {}) {
  const std::optional<double> number = ParseNumber(text, style);
  if (!number) RefuseNumber(text, noun);
  return *number;
}

// Nothing unless all of `text` is digits, with a minus if Integer has a sign.
template <class Integer>
std::optional<Integer> ParseInteger(std::string_view text) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

// Also true of nan, inf and 1e999.
bool LooksLikeNumber(std::string_view text);
// Empty, NA, null and their like.
bool MarksMissing(std::string_view text);

}  // namespace rankfold
