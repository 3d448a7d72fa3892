// Numbers as people and spreadsheets write them: 4.5, 4,5, +1e3, 1,234.5, 1.234,5, 1 234.
// Only one shape is in doubt, that of 1,234 and 1.234, and the rest of its column settles it.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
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

// Such as -12.345, in at most 15 characters after the sign. The digits and the power of ten are
// then exact doubles, so their quotient is what from_chars gives, and comes sooner.
inline bool ParseShortDecimal(std::string_view text, double& number) {
  static constexpr std::array kPowers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                         1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  static constexpr std::array kSigns = {1.0, -1.0};
  const auto negative = static_cast<size_t>(text.starts_with('-'));
  const char* const first = text.data() + negative;
  const char* const end = text.data() + text.size();
  if (end - first > 15) return false;
  const char* next = first;
  int64_t digits = 0;
  const auto take_digits = [&] {
    for (; next != end && *next >= '0' && *next <= '9'; ++next)
      digits = 10 * digits + (*next - '0');
  };
  take_digits();
  if (next == first || (next != end && *next++ != '.')) return false;
  const ptrdiff_t decimals = end - next;
  take_digits();
  number = kSigns[negative] * static_cast<double>(digits) / kPowers[decimals];
  return next == end;
}

// Eight bytes, with the first lowest, in which each digit has become its value.
inline uint64_t DigitsAt(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word ^ 0x3030303030303030;
}

// Not 0 if a byte is no digit.
inline uint64_t NonDigits(uint64_t digits) {
  return (digits | (digits + 0x7676767676767676)) & 0x8080808080808080;
}

inline int64_t JoinDigits(uint64_t digits) {
  digits = (digits * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
  digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
  return static_cast<int64_t>((digits * (uint64_t{10000} << 32 | 1)) >> 32);
}

// False unless `text` is 9 to 16 digits.
inline bool ParseLongDigits(std::string_view text, int64_t& number) {
  if (text.size() < 9 || text.size() > 16) return false;
  const uint64_t high = DigitsAt(text.data()) << 8 * (16 - text.size());
  const uint64_t low = DigitsAt(text.end() - 8);
  number = JoinDigits(high) * 100'000'000 + JoinDigits(low);
  return (NonDigits(high) | NonDigits(low)) == 0;
}

// The common case alone, for hot loops, where passing a std::optional costs as much as parsing.
inline bool ParsePlainNumber(std::string_view text, NumberStyle style, double& number) {
  if (style.point != NumberStyle::kDecimal) return false;
  if (ParseShortDecimal(text, number)) return true;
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
  if (double plain = 0; ParsePlainNumber(text, style, plain)) return plain;
  const std::optional<double> number = ParseWrittenNumber(text, style);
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
