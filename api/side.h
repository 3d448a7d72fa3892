// The option --of, which picks the rows or the columns of an index by what they are called.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "engine/base/error.h"
#include "engine/base/fields.h"
#include "engine/base/kind.h"

namespace rankfold {

enum class SideName { kUsers, kItems, kDocs, kTerms, kRows, kColumns };
constexpr std::array<std::string_view, 6> EnumNames(SideName /*unused*/) {
  return {"users", "items", "docs", "terms", "rows", "columns"};
}

// Items, documents or rows by default. Throws UsageError for a side that this kind lacks.
inline Axis AxisOf(Kind kind, std::optional<SideName> side) {
  if (!side) return HasUsers(kind) ? Axis::kColumns : Axis::kRows;
  const bool text = kind == Kind::kText;
  const SideName rows = HasUsers(kind) ? SideName::kUsers
                        : text         ? SideName::kDocs
                                       : SideName::kRows;
  const SideName columns = HasUsers(kind) ? SideName::kItems
                           : text         ? SideName::kTerms
                                          : SideName::kColumns;
  if (side == rows || side == SideName::kRows) return Axis::kRows;
  if (side == columns || side == SideName::kColumns) return Axis::kColumns;
  throw UsageError("this {} index has no {}, only {} and {}", NameOf(kind), NameOf(*side),
                   NameOf(rows), NameOf(columns));
}

}  // namespace rankfold
