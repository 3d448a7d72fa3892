// The names of one axis as they stand now: the fitted ones, under layers of those that changed.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/query/live_layer.h"

namespace rankfold {

// Borrows what it is given.
class LiveNames {
 public:
  // The oldest layer comes first.
  explicit LiveNames(const Catalog& fitted, std::vector<const Renamed*> layers = {});

  const Catalog& fitted() const { return *fitted_; }
  // Above every position.
  size_t size() const { return size_; }

  // Nothing for a number that was deleted before the fit. A newer number keeps its position for as
  // long as the model lasts.
  std::optional<Position> PositionOf(Number number) const;
  Number NumberAt(Position position) const;

  bool Exists(Position position) const;
  // It exists, and may be in a list.
  bool Available(Position position) const;
  // These four are for positions that exist.
  std::string_view Id(Position position) const;
  std::string_view Title(Position position) const;
  // Its tags are case-folded.
  Label LabelAt(Position position) const;
  bool IdPrecedes(Position left, Position right) const;

  // For searches of all names. Part 0 is the fitted catalog, and the layers follow.
  size_t parts() const { return layers_.size() + 1; }
  const Catalog& Part(size_t part) const { return part == 0 ? *fitted_ : layers_[part - 1]->names; }
  // What a slot of a part names; nothing if that was deleted, or a later part has it.
  std::optional<Position> PositionIn(size_t part, uint32_t slot) const;

 private:
  // The catalog that has the position, and its slot there.
  std::pair<const Catalog*, uint32_t> Locate(Position position) const;

  const Catalog* fitted_;
  std::vector<const Renamed*> layers_;
  size_t size_;
};

inline std::optional<Position> LiveNames::PositionOf(Number number) const {
  const size_t fitted_numbers = fitted_->positions.size();
  if (number >= fitted_numbers) return fitted_->size() + (number - fitted_numbers);
  const Position position = fitted_->positions[number];
  return position == Catalog::kGone ? std::nullopt : std::optional(position);
}

inline std::pair<const Catalog*, uint32_t> LiveNames::Locate(Position position) const {
  for (size_t i = layers_.size(); i-- > 0;) {
    if (const auto slot = layers_[i]->covered.SlotOf(position)) return {&layers_[i]->names, *slot};
  }
  return {fitted_, position};
}

inline bool LiveNames::Available(Position position) const {
  const auto [names, slot] = Locate(position);
  return slot < names->size() && names->available[slot] != 0;
}

}  // namespace rankfold
