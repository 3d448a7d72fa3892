// The words that every layer shares about an index.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

namespace rankfold {

enum class Kind { kRatings, kEvents, kText, kMatrix };
constexpr std::array<std::string_view, 4> EnumNames(Kind /*unused*/) {
  return {"ratings", "events", "text", "matrix"};
}

// Whether the rows are users and the columns items.
constexpr bool HasUsers(Kind kind) { return kind == Kind::kRatings || kind == Kind::kEvents; }

enum class Axis { kRows, kColumns };

// What one row or column is called: "user", "item", "document", "term", "row" or "column".
constexpr std::string_view Noun(Kind kind, Axis axis) {
  const bool row = axis == Axis::kRows;
  if (HasUsers(kind)) return row ? "user" : "item";
  if (kind == Kind::kText) return row ? "document" : "term";
  return row ? "row" : "column";
}

// The store's number for an id: given in order of arrival from 0 on each axis, and never reused.
using Number = uint32_t;

// Milliseconds since 1970, UTC.
using Time = int64_t;
inline constexpr Time kNoTime = std::numeric_limits<Time>::min();

}  // namespace rankfold
