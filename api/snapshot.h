// One immutable view of an index: the stored data, the model, and what changed since it was built.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/query/live_model.h"
#include "storage/store_view.h"

namespace rankfold {

// Safe to share between threads.
class Snapshot {
 public:
  Snapshot(std::shared_ptr<const StoreView> store, std::shared_ptr<const LiveModel> live)
      : store_(std::move(store)), live_(std::move(live)) {}

  const StoreView& store() const { return *store_; }
  const LiveModel& live() const { return *live_; }
  const Model& model() const { return live_->model(); }
  Kind kind() const { return store_->kind(); }

  std::optional<Position> Find(Axis axis, std::string_view id) const;
  // A column that the model has a placement for: one with entries, or any of a matrix.
  std::optional<Position> FindPlaced(std::string_view id) const;
  bool IsPlaced(Axis axis, Position position) const;
  std::optional<std::string> TitleOf(Axis axis, Position position) const;
  // The row's entries in placed columns.
  std::vector<Cell> ReadHistory(Position row) const;
  // Every row or column that exists, and every term that is in use, in the order in which their ids
  // arrived.
  std::vector<Position> Positions(Axis axis) const;

 private:
  bool IsInSomeDocument(Position term) const;

  std::shared_ptr<const StoreView> store_;
  std::shared_ptr<const LiveModel> live_;
};

// In the order of positions, without the columns that were deleted before the fit.
std::vector<Cell> CellsOf(std::span<const Entry> entries, const LiveNames& columns);

}  // namespace rankfold
