// The sides of an index by the names that users know them by, as --of takes them.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "engine/base/kind.h"

namespace rankfold {

enum class Subject { kUsers, kItems, kDocs, kTerms, kRows, kColumns };
constexpr std::array<std::string_view, 6> EnumNames(Subject /*unused*/) {
  return {"users", "items", "docs", "terms", "rows", "columns"};
}

// Items, documents or rows by default. Rows and columns fit every kind; throws UsageError for
// another subject that the kind does not have.
Axis AxisOf(Kind kind, std::optional<Subject> subject);

}  // namespace rankfold
