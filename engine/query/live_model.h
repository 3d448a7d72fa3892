// A model together with what changed since it was fitted. Changed rows fold in on the fitted
// columns, and new columns then on those rows; each when it is first needed.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/model/fold.h"
#include "engine/query/content.h"
#include "engine/query/live_names.h"

namespace rankfold {

// A row or column as it is now.
struct Change {
  Number number = 0;
  std::optional<Label> label;  // none if it was deleted
  std::vector<Cell> history;   // of a row; see LiveNames::PositionOf
};

// Immutable, and safe to share between threads.
class LiveModel {
 public:
  explicit LiveModel(Model model);
  // `earlier` after these changes. It keeps every placement that they do not touch.
  LiveModel(const LiveModel& earlier, std::vector<Change> rows, std::vector<Change> columns);
  ~LiveModel();

  const Model& model() const;
  const Folder& folder() const;
  const Predictor* predictor() const;
  // Of the fitted items' titles and tags; made on first use.
  const ContentIndex& content() const;

  const LiveNames& names(Axis axis) const { return axis == Axis::kRows ? rows_ : columns_; }
  // The first call folds in all that is new on the axis.
  const Space& space(Axis axis) const;

 private:
  struct Fitted;

  bool WasFitted(Position column) const;
  void PatchColumn(Position position, std::optional<Label> label,
                   std::vector<Position> rows_to_check);

  std::shared_ptr<const Fitted> fitted_;
  LiveNames rows_;
  LiveNames columns_;
  mutable std::array<std::once_flag, 2> folded_;
  mutable std::array<std::optional<Space>, 2> spaces_;
};

// The cell of `history` at `position`, or null.
const Cell* FindCell(History history, Position position);

}  // namespace rankfold
