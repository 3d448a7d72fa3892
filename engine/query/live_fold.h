// Folds changes into a layer: rows on the fitted columns, then the other columns on those rows.
// The result depends on the data alone, and not on how its changes were cut into layers.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "engine/query/live_model.h"

namespace rankfold {

// What was made, changed or deleted, and how to read it as it is now, on any thread.
struct Changes {
  std::vector<Number> rows;
  std::vector<Number> columns;
  // Nothing if it was deleted.
  std::function<std::optional<Label>(Axis, Number)> label;
  // A row, with its entries in fitted columns that were deleted: those keep their part in where a
  // changed row lies, as they do for a fitted one.
  std::function<std::vector<Cell>(Number)> history;
};

// The layer to lay on `live`. Some methods solve a row for each of its entries in a column that was
// not fitted; the result is nothing if the changed rows have more than `most_solves` of those.
std::optional<Layer> FoldChanges(const LiveModel& live, const Changes& changes,
                                 const Context& context,
                                 size_t most_solves = std::numeric_limits<size_t>::max());

}  // namespace rankfold
