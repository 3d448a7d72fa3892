#include "storage/formats/numbers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <string>

#include "storage/formats/problems.h"

namespace rankfold {
namespace {

constexpr size_t kLongestNumber = 400;

// A number with its marks taken out: sign, whole digits, and what follows the decimal mark.
struct Digits {
  std::string plain;
  char decimal = 0;   // the decimal mark that its shape proves
  char doubtful = 0;  // the mark of a number such as 1,234, which `plain` takes as decimal
};

size_t CountDigits(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(), absl::ascii_isdigit) - text.begin();
}

std::optional<Digits> TakeOutMarks(std::string_view written) {
  if (written.empty() || written.size() > kLongestNumber) return std::nullopt;
  std::string spelled;
  std::string_view text = written;
  if (!std::all_of(text.begin(), text.end(), absl::ascii_isascii)) {
    text = spelled = absl::StrReplaceAll(
        absl::string_view(text.data(), text.size()),
        {{"\u2212", "-"}, {"\u00a0", " "}, {"\u202f", " "}, {"\u2009", " "}, {"\u2019", "'"}});
  }
  Digits digits;
  const auto take = [&](size_t count) {
    digits.plain += text.substr(0, count);
    text.remove_prefix(count);
  };
  if (text.starts_with('-')) {
    take(1);
  } else if (text.starts_with('+')) {
    text.remove_prefix(1);
  }
  const size_t leading = CountDigits(text);
  const bool may_group = leading >= 1 && leading <= 3 && text[0] != '0';
  take(leading);
  const char mark = text.empty() ? '\0' : text[0];
  const bool is_mark = mark == '.' || mark == ',';
  const auto at_group = [&] { return text.starts_with(mark) && CountDigits(text.substr(1)) == 3; };
  if (may_group && is_mark && at_group() && text.size() == 4) {
    digits.doubtful = mark;
  } else if (may_group && (is_mark ? text.find_first_of(".,", 1) != std::string_view::npos
                                   : mark == ' ' || mark == '\'')) {
    while (at_group()) {
      text.remove_prefix(1);
      take(3);
    }
    if (text.starts_with(mark)) return std::nullopt;
    if (is_mark) digits.decimal = mark == '.' ? ',' : '.';
  }
  if (text.starts_with('.') || text.starts_with(',')) {
    if (digits.doubtful == 0) digits.decimal = text[0];
    digits.plain += '.';
    text.remove_prefix(1);
  } else if (leading == 0) {
    return std::nullopt;
  }
  if (text.find_first_not_of("0123456789eE+-") != std::string_view::npos) return std::nullopt;
  take(text.size());
  return digits;
}

// Infinite if it is too large.
std::optional<double> ParsePlain(const std::string& plain) {
  double number = 0;
  if (!absl::SimpleAtod(plain, &number)) return std::nullopt;
  return number;
}

}  // namespace

std::optional<NumberStyle> ProvenStyle(std::span<const std::string_view> cells) {
  bool point = false;
  bool comma = false;
  for (const std::string_view cell : cells) {
    const std::optional<Digits> digits = TakeOutMarks(cell);
    if (!digits || !ParsePlain(digits->plain)) continue;
    point |= digits->decimal == '.';
    comma |= digits->decimal == ',';
  }
  if (point && comma) return NumberStyle{NumberStyle::kUnclear, NumberStyle::kUnclear};
  if (point || comma) return point ? kDecimalPoint : kDecimalComma;
  return std::nullopt;
}

std::optional<double> ParseWrittenNumber(std::string_view text, NumberStyle style) {
  std::optional<Digits> digits = TakeOutMarks(text);
  if (!digits) return std::nullopt;
  if (digits->doubtful != 0) {
    const NumberStyle::Meaning meaning = digits->doubtful == '.' ? style.point : style.comma;
    if (meaning == NumberStyle::kUnclear) {
      throw FileError("{} may have a decimal or a thousands mark: give --decimal point or comma",
                      Excerpt(text));
    }
    if (meaning == NumberStyle::kThousands) std::erase(digits->plain, '.');
  }
  const std::optional<double> number = ParsePlain(digits->plain);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

void RefuseNumber(std::string_view text, std::string_view noun) {
  if (text.empty()) throw InputError("the {} is empty or missing", noun);
  throw InputError("the {} {} is not a {}number", noun, Excerpt(text),
                   LooksLikeNumber(text) ? "finite " : "");
}

bool LooksLikeNumber(std::string_view text) {
  const std::optional<Digits> digits = TakeOutMarks(text);
  if (digits) return ParsePlain(digits->plain).has_value();
  return text.size() <= kLongestNumber && !std::isfinite(ParsePlain(std::string(text)).value_or(0));
}

bool MarksMissing(std::string_view text) {
  static constexpr std::array<std::string_view, 14> kMarks = {
      "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N", "?", "-"};
  return text.size() <= 4 && std::find(kMarks.begin(), kMarks.end(), text) != kMarks.end();
}

}  // namespace rankfold
