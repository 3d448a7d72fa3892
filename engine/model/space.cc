#include "engine/model/space.h"

#include <algorithm>

namespace rankfold {

const Placement* Space::FoldedAt(Position position) const {
  const auto found = std::partition_point(folded_.begin(), folded_.end(),
                                          [&](const Folded& one) { return one.first < position; });
  return found != folded_.end() && found->first == position ? found->second : nullptr;
}

uint32_t Space::Count(Position position) const {
  if (const Placement* folded = FoldedAt(position)) return folded->count;
  return position < fitted_->counts.size() ? fitted_->counts[position] : 0;
}

float Space::Popularity(Position position) const {
  const Placement* folded = FoldedAt(position);
  return folded ? static_cast<float>(folded->count) : fitted_->popularity[position];
}

float Space::Scale(Position position) const {
  const Placement* folded = FoldedAt(position);
  return folded ? folded->scale : fitted_->scales[position];
}

std::span<const float> Space::Factors(Position position) const {
  const Placement* folded = FoldedAt(position);
  return folded ? folded->factors : fitted_->factors.Row(position);
}

std::span<const float> Space::Embedding(Position position) const {
  if (fitted_->embedding.empty()) return Factors(position);
  const Placement* folded = FoldedAt(position);
  return folded ? folded->embedding : fitted_->embedding.Row(position);
}

std::span<const float> Space::Traits(Position position) const {
  const Placement* folded = FoldedAt(position);
  return folded ? folded->traits : fitted_->traits.Row(position);
}

std::span<const float> Space::Predictor(Position position) const {
  const Placement* folded = FoldedAt(position);
  return folded ? folded->predictor : fitted_->predictor.Row(position);
}

SparseRow<float> Space::Links(Position position) const {
  const Placement* folded = FoldedAt(position);
  return folded ? folded->links.View() : fitted_->links.Row(position);
}

}  // namespace rankfold
