// Times as logs and spreadsheets write them. One without a zone is in UTC.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/base/kind.h"
#include "storage/formats/numbers.h"

namespace rankfold {

class TimeParser {
 public:
  // `format` is the value of --time-format; empty reads Unix numbers by their size, and any date
  // that can be read only one way.
  explicit TimeParser(std::string format = {});

  // Works out from a column's first cells whether its numbers count days or spell dates, and
  // whether its dates start with the day or the month.
  void Learn(std::span<const std::string_view> cells);
  // Learns the order of day and month if this cell shows it.
  void LearnOrder(std::string_view cell);
  // Whether it has met dates such as 01/02/2024 and none that shows their order.
  bool needs_order() const { return met_doubtful_ && order_ == Order::kUnknown; }

  // kNoTime for an empty cell. Throws InputError, or FileError if the order is needed.
  Time Parse(std::string_view text) const {
    // Unix seconds and milliseconds, by far the commonest, are spared the floating point.
    int64_t whole = 0;
    if (unit_ != Unit::kBySize || !pattern_.empty() || text.size() > 14 ||
        !ParseLongDigits(text, whole)) {
      return ParseAnyForm(text);
    }
    return whole < 100'000'000'000 ? whole * 1000 : whole;
  }

  // For the summary.
  std::string Describe() const;

 private:
  enum class Unit : uint8_t { kBySize, kSeconds, kMilliseconds, kExcelDays, kCompactDate };
  enum class Order : uint8_t { kUnknown, kDayFirst, kMonthFirst };

  Time ParseAnyForm(std::string_view text) const;
  std::optional<Time> FromNumber(std::string_view text) const;
  std::optional<Time> FromDate(std::string_view text) const;

  std::string pattern_;
  Unit unit_ = Unit::kBySize;
  Order order_ = Order::kUnknown;
  bool met_doubtful_ = false;
  std::string example_;
};

bool LooksLikeDate(std::string_view text);

}  // namespace rankfold
