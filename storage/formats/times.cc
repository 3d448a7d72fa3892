#include "storage/formats/times.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "storage/formats/numbers.h"
#include "storage/formats/problems.h"

namespace rankfold {
namespace {

constexpr Time kSecond = 1000;
constexpr Time kMinute = 60 * kSecond;
constexpr Time kHour = 60 * kMinute;
constexpr Time kDay = 24 * kHour;
constexpr Time kEarliest = -62'135'596'800'000;  // year 1
constexpr Time kLatest = 253'402'300'799'999;    // year 9999

struct WrittenDate {
  int year = 0;
  int month = 0;
  int day = 0;
  bool either_order = false;  // `month` and `day` are only the first number and the second
  Time clock = 0;             // since midnight, less the zone's offset
};

// Reads [weekday] date [clock [AM|PM] [zone]].
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  std::optional<WrittenDate> Scan() {
    if (TakeName(kWeekdays) != 0) Skip(",. ");
    if (!ScanDate()) return std::nullopt;
    if (!rest_.empty() && !(Skip("T, ") && ScanClock() && ScanZone())) return std::nullopt;
    if (!rest_.empty()) return std::nullopt;
    return date_;
  }

 private:
  static constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  static constexpr std::array<std::string_view, 7> kWeekdays = {
      "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

  struct Part {
    int value = 0;
    int digits = 0;  // 0 for a month's name
  };

  bool Skip(std::string_view characters) {
    const size_t count = std::min(rest_.find_first_not_of(characters), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }

  bool Take(std::string_view lower_case) {
    const auto same = [](char a, char b) { return a == absl::ascii_tolower(b); };
    if (rest_.size() < lower_case.size() ||
        !std::equal(lower_case.begin(), lower_case.end(), rest_.begin(), same)) {
      return false;
    }
    rest_.remove_prefix(lower_case.size());
    return true;
  }

  // The position from 1 of a name, given whole or in three letters; else 0.
  int TakeName(std::span<const std::string_view> names) {
    if (rest_.empty() || !absl::ascii_isalpha(rest_[0])) return 0;
    for (size_t i = 0; i < names.size(); ++i) {
      if (Take(names[i]) || Take(names[i].substr(0, 3))) return static_cast<int>(i) + 1;
    }
    return 0;
  }

  Part TakeDigits(int most) {
    Part part;
    for (; part.digits < most && !rest_.empty() && absl::ascii_isdigit(rest_[0]); ++part.digits) {
      part.value = part.value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return part;
  }

  bool ScanDate() {
    std::array<Part, 3> parts;
    bool hyphens = false;
    for (size_t i = 0; i < parts.size(); ++i) {
      hyphens |= rest_.starts_with('-');
      if (i > 0 && !Skip("-/., ")) return false;
      parts[i] = TakeDigits(4);
      if (parts[i].digits == 0 && (parts[i].value = TakeName(kMonths)) == 0) return false;
    }
    const auto [first, second, third] = parts;
    if (first.digits == 4) {
      date_ = {first.value, second.value, third.value};
      return third.digits > 0;
    }
    const int century = third.digits == 4 ? 0 : (third.value < 69 ? 2000 : 1900);
    date_ = {century + third.value, first.value, second.value, first.digits * second.digits > 0};
    if (second.digits == 0) std::swap(date_.month, date_.day);
    // 24-01-31 could as well start with its year.
    return first.digits + second.digits > 0 &&
           (third.digits == 4 || (third.digits == 2 && !(hyphens && date_.either_order)));
  }

  bool ScanClock() {
    Part hour = TakeDigits(2);
    if (hour.digits == 0 || !Take(":")) return false;
    const Part minute = TakeDigits(2);
    const Part second = Take(":") ? TakeDigits(2) : Part{0, 2};
    if (Take(".") || Take(",")) {
      const Part fraction = TakeDigits(3);
      date_.clock = fraction.value * std::array<Time, 4>{0, 100, 10, 1}[fraction.digits];
      Skip("0123456789");
    }
    Skip(" \u202f\u00a0");
    if (const bool afternoon = Take("pm"); afternoon || Take("am")) {
      if (hour.value > 12) return false;
      hour.value = hour.value % 12 + (afternoon ? 12 : 0);
    }
    date_.clock += hour.value * kHour + minute.value * kMinute + second.value * kSecond;
    return hour.value < 24 && minute.digits == 2 && minute.value < 60 && second.digits == 2 &&
           second.value <= 60;
  }

  bool ScanZone() {
    Skip(" ");
    if (Take("z")) return true;
    if (!Take("utc")) Take("gmt");
    const bool west = Take("-");
    if (!west && !Take("+")) return true;
    const Part hours = TakeDigits(2);
    Take(":");
    const Part minutes = TakeDigits(2);
    date_.clock += (west ? 1 : -1) * (hours.value * kHour + minutes.value * kMinute);
    return hours.digits > 0 && hours.value < 24 && minutes.value < 60;
  }

  std::string_view rest_;
  WrittenDate date_;
};

std::optional<Time> ToTime(const WrittenDate& date) {
  if (date.month > 12 || date.day > 31) return std::nullopt;
  const auto day = std::chrono::year(date.year) / date.month / date.day;
  if (!day.ok()) return std::nullopt;
  return std::chrono::sys_days(day).time_since_epoch().count() * kDay + date.clock;
}

// YYYYMMDD or YYYYMMDDhhmmss.
std::optional<Time> FromCompactDate(std::string_view text) {
  if ((text.size() != 8 && text.size() != 14) || !ParseInteger<uint64_t>(text)) return std::nullopt;
  const auto part = [&](size_t at) {
    return at < text.size() ? (text[at] - '0') * 10 + (text[at + 1] - '0') : 0;
  };
  if (part(0) < 19 || part(0) > 20 || part(8) > 23 || part(10) > 59 || part(12) > 60) return {};
  return ToTime({part(0) * 100 + part(2), part(4), part(6), false,
                 part(8) * kHour + part(10) * kMinute + part(12) * kSecond});
}

// Taken as seconds, such numbers would all fall on the first day of 1970.
bool IsExcelDay(std::string_view text) {
  constexpr double kYear1990 = 32'874;
  constexpr double kYear2050 = 54'789;
  const std::optional<double> number = ParseNumber(text, kDecimalPoint);
  return number && *number >= kYear1990 && *number < kYear2050;
}

// Each unit is taken up to the year 5138, where the next begins at 1973.
double MillisecondsInUnit(double size) {
  if (size < 1e11) return 1e3;
  if (size < 1e14) return 1;
  return size < 1e17 ? 1e-3 : 1e-6;
}

}  // namespace

TimeParser::TimeParser(std::string format) {
  if (format == "seconds" || format == "s" || format == "unix") {
    unit_ = Unit::kSeconds;
  } else if (format == "milliseconds" || format == "ms") {
    unit_ = Unit::kMilliseconds;
  } else if (format == "excel") {
    unit_ = Unit::kExcelDays;
  } else if (format == "dmy" || format == "mdy") {
    order_ = format == "dmy" ? Order::kDayFirst : Order::kMonthFirst;
  } else if (format.find('%') != std::string::npos) {
    pattern_ = std::move(format);
  } else if (!format.empty() && format != "iso") {
    throw UsageError(
        "--time-format {} is not known: give seconds, milliseconds, dmy, mdy, excel, or a pattern "
        "such as %d/%m/%Y",
        Excerpt(format));
  }
}

void TimeParser::Learn(std::span<const std::string_view> cells) {
  if (!pattern_.empty()) return;
  bool days = true;
  bool compact = true;
  for (const std::string_view cell : cells) {
    if (MarksMissing(cell)) continue;
    if (example_.empty()) example_ = cell;
    days = days && IsExcelDay(cell);
    compact = compact && FromCompactDate(cell);
    LearnOrder(cell);
  }
  if (example_.empty() || unit_ != Unit::kBySize) return;
  if (days) unit_ = Unit::kExcelDays;
  if (compact) unit_ = Unit::kCompactDate;
}

void TimeParser::LearnOrder(std::string_view cell) {
  const std::optional<WrittenDate> date = DateScanner(cell).Scan();
  if (order_ != Order::kUnknown || !date || !date->either_order) return;
  met_doubtful_ = true;
  if (date->month > 12 && date->day <= 12) order_ = Order::kDayFirst;
  if (date->day > 12 && date->month <= 12) order_ = Order::kMonthFirst;
}

std::optional<Time> TimeParser::FromNumber(std::string_view text) const {
  if (unit_ == Unit::kCompactDate) return FromCompactDate(text);
  const std::optional<double> number = ParseNumber(text, kDecimalPoint);
  if (!number) return std::nullopt;
  double time = *number;
  if (unit_ == Unit::kBySize) time *= MillisecondsInUnit(std::abs(time));
  if (unit_ == Unit::kSeconds) time *= kSecond;
  // A spreadsheet counts days from 1899-12-30, and saves too few digits for parts of a second.
  if (unit_ == Unit::kExcelDays) time = std::round((time - 25'569) * 86'400) * kSecond;
  return std::llround(std::clamp(time, -1e18, 1e18));
}

std::optional<Time> TimeParser::FromDate(std::string_view text) const {
  std::optional<WrittenDate> date = DateScanner(text).Scan();
  if (!date) return std::nullopt;
  if (date->either_order && date->month != date->day) {
    if (order_ == Order::kUnknown && date->month <= 12 && date->day <= 12) {
      throw FileError(
          "the date {} may start with the day or the month: give --time-format dmy or mdy",
          Excerpt(text));
    }
    if (order_ == Order::kUnknown ? date->month > 12 : order_ == Order::kDayFirst) {
      std::swap(date->month, date->day);
    }
  }
  return ToTime(*date);
}

Time TimeParser::ParseAnyForm(std::string_view text) const {
  if (MarksMissing(text)) return kNoTime;
  std::optional<Time> time;
  if (pattern_.empty()) {
    if (!ParseInteger<int64_t>(text)) time = FromDate(text);
    if (!time) time = FromNumber(text);
  } else if (absl::Time parsed; absl::ParseTime(pattern_, std::string(text), &parsed, nullptr)) {
    time = absl::ToUnixMillis(parsed);
  }
  if (time && *time >= kEarliest && *time <= kLatest) return *time;
  if (time) throw InputError("the time {} is outside the years 1 to 9999", Excerpt(text));
  throw InputError("the time {} cannot be read as {}: mend it, or give --time-format",
                   Excerpt(text), Describe());
}

std::string TimeParser::Describe() const {
  if (!pattern_.empty()) return pattern_;
  if (order_ != Order::kUnknown) return order_ == Order::kDayFirst ? "dmy" : "mdy";
  constexpr std::array<const char*, 5> kNames = {"", "seconds", "milliseconds", "excel", "%Y%m%d"};
  if (unit_ != Unit::kBySize) return kNames[static_cast<size_t>(unit_)];
  const std::optional<double> number = ParseNumber(example_, kDecimalPoint);
  if (!number) return "a date";
  const double unit = MillisecondsInUnit(std::abs(*number));
  if (unit >= 1) return unit > 1 ? "seconds" : "milliseconds";
  return unit > 1e-6 ? "microseconds" : "nanoseconds";
}

bool LooksLikeDate(std::string_view text) {
  return DateScanner(text).Scan() || FromCompactDate(text);
}

}  // namespace rankfold
