// The placements of one axis: those that were fitted, and those folded in since.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "engine/model/placement.h"

namespace rankfold {

// Borrows what it is given. Read only positions whose Count is above 0.
class Space {
 public:
  using Folded = std::pair<Position, const Placement*>;

  explicit Space(const Placements& fitted) : Space(fitted, fitted.counts.size(), {}) {}
  // `folded` rises by position, and overrides what was fitted there.
  Space(const Placements& fitted, size_t size, std::vector<Folded> folded)
      : fitted_(&fitted), size_(size), folded_(std::move(folded)) {}

  // Above every position.
  size_t size() const { return size_; }
  const Placements& fitted() const { return *fitted_; }
  const std::vector<Folded>& folded() const { return folded_; }

  // Null unless the position was folded in.
  const Placement* FoldedAt(Position position) const;

  uint32_t Count(Position position) const;
  float Popularity(Position position) const;
  float Scale(Position position) const;
  std::span<const float> Factors(Position position) const;
  std::span<const float> Embedding(Position position) const;
  std::span<const float> Traits(Position position) const;
  std::span<const float> Predictor(Position position) const;
  SparseRow<float> Links(Position position) const;

 private:
  const Placements* fitted_;
  size_t size_;
  std::vector<Folded> folded_;
};

}  // namespace rankfold
