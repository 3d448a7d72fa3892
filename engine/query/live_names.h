// One axis of a model as it stands now: the fitted names, with a patch for each change since.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/model/catalog.h"

namespace rankfold {

// A row or column that was added, changed or deleted. Immutable once it is shared.
struct Patch {
  std::optional<Label> label;  // none if it was deleted
  std::vector<Cell> history;   // of a row
  // Of a column that was not fitted: the rows that have an entry in it, rising.
  std::vector<std::pair<Position, std::shared_ptr<const Patch>>> holders;
  // Folds it in; empty where the fitted placement stands, or there is nothing to place.
  std::function<Placement(const Patch&)> place;

  // Calls `place` the first time, on any thread.
  const Placement& placement() const {
    std::call_once(placed_, [&] { placement_ = place(*this); });
    return placement_;
  }

 private:
  mutable std::once_flag placed_;
  mutable Placement placement_;
};

// Copies share their patches, so a copy with one more costs little however many there are.
class LiveNames {
 public:
  explicit LiveNames(const Catalog& fitted) : fitted_(&fitted), size_(fitted.size()) {}

  const Catalog& fitted() const { return *fitted_; }
  // Above every position.
  size_t size() const { return size_; }
  size_t patches() const { return patches_; }

  // Nothing for a number that was deleted before the fit. A newer number keeps its position for as
  // long as the model lasts.
  std::optional<Position> PositionOf(Number number) const;
  Number NumberAt(Position position) const;

  // Null if nothing changed there.
  const std::shared_ptr<const Patch>& PatchAt(Position position) const;
  void SetPatch(Position position, std::shared_ptr<const Patch> patch);
  // In the order of positions.
  void ForEachPatch(const std::function<void(Position, const Patch&)>& visit) const;

  bool Exists(Position position) const;
  // It exists, and may be in a list.
  bool Available(Position position) const;
  // These three are for positions that exist.
  std::string_view Id(Position position) const;
  std::string_view Title(Position position) const;
  bool IdPrecedes(Position left, Position right) const;

 private:
  static constexpr size_t kChunk = 512;
  using Chunk = std::array<std::shared_ptr<const Patch>, kChunk>;

  const Catalog* fitted_;
  size_t size_;
  size_t patches_ = 0;
  std::vector<std::shared_ptr<Chunk>> chunks_;  // copied before a write if shared
};

}  // namespace rankfold
