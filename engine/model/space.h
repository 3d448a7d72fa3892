// The placements of one axis: those that were fitted, under layers of those folded in since.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "engine/model/folded.h"

namespace rankfold {

// Borrows what it is given. Read only positions whose Count is above 0.
class Space {
 public:
  explicit Space(const Placements& fitted) : Space(fitted, fitted.counts.size(), {}) {}
  // The oldest layer comes first.
  Space(const Placements& fitted, size_t size, std::vector<const Folded*> layers)
      : fitted_(&fitted), size_(size), layers_(std::move(layers)) {}

  // Above every position.
  size_t size() const { return size_; }
  const Placements& fitted() const { return *fitted_; }
  const std::vector<const Folded*>& layers() const { return layers_; }

  // The newest layer that covers the position, or null.
  const Folded* LayerOf(Position position) const {
    for (size_t i = layers_.size(); i-- > 0;) {
      if (layers_[i]->covered.Contains(position)) return layers_[i];
    }
    return nullptr;
  }
  // Whether a layer has its placement.
  bool IsFolded(Position position) const {
    const Folded* layer = LayerOf(position);
    return layer != nullptr && layer->placed.Contains(position);
  }

  uint32_t Count(Position position) const;
  float Popularity(Position position) const;
  float Scale(Position position) const;
  std::span<const float> Factors(Position position) const;
  std::span<const float> Embedding(Position position) const;
  std::span<const float> Traits(Position position) const;
  std::span<const float> Predictor(Position position) const;
  SparseRow<float> Links(Position position) const;

  // The value of Placement::inbound of `target` at `source`, or 0.
  float Inbound(Position source, Position target) const;
  // Calls visit(target, value) for each of those that there is, in no set order.
  void ForEachInbound(Position source, const auto& visit) const {
    for (auto layer = layers_.begin(); layer != layers_.end(); ++layer) {
      const SparseRow<float> links = (*layer)->InboundFrom(source);
      for (size_t i = 0; i < links.size(); ++i) {
        const auto covers = [&](const Folded* newer) {
          return newer->covered.Contains(links.indices[i]);
        };
        if (std::none_of(layer + 1, layers_.end(), covers))
          visit(links.indices[i], links.values[i]);
      }
    }
  }

 private:
  // The placements that hold the position, and its place in them.
  std::pair<const Placements*, uint32_t> Locate(Position position) const;

  const Placements* fitted_;
  size_t size_;
  std::vector<const Folded*> layers_;
};

inline std::pair<const Placements*, uint32_t> Space::Locate(Position position) const {
  const Folded* layer = LayerOf(position);
  const std::optional<uint32_t> slot = layer ? layer->placed.SlotOf(position) : std::nullopt;
  return slot ? std::pair(&layer->placements, *slot) : std::pair(fitted_, position);
}

inline uint32_t Space::Count(Position position) const {
  if (const Folded* layer = LayerOf(position)) {
    const std::optional<uint32_t> slot = layer->placed.SlotOf(position);
    return slot ? layer->placements.counts[*slot] : 0;
  }
  return position < fitted_->counts.size() ? fitted_->counts[position] : 0;
}

inline float Space::Popularity(Position position) const {
  const auto [placements, slot] = Locate(position);
  return placements->popularity[slot];
}

inline float Space::Scale(Position position) const {
  const auto [placements, slot] = Locate(position);
  return placements->scales[slot];
}

inline std::span<const float> Space::Factors(Position position) const {
  const auto [placements, slot] = Locate(position);
  return placements->factors.Row(slot);
}

inline std::span<const float> Space::Embedding(Position position) const {
  const auto [placements, slot] = Locate(position);
  return placements->Embedding().Row(slot);
}

inline std::span<const float> Space::Traits(Position position) const {
  const auto [placements, slot] = Locate(position);
  return placements->traits.Row(slot);
}

inline std::span<const float> Space::Predictor(Position position) const {
  const auto [placements, slot] = Locate(position);
  return placements->predictor.Row(slot);
}

inline SparseRow<float> Space::Links(Position position) const {
  const auto [placements, slot] = Locate(position);
  return placements->links.Row(slot);
}

inline float Space::Inbound(Position source, Position target) const {
  const Folded* layer = LayerOf(target);
  return layer != nullptr ? ValueAt(layer->InboundFrom(source), target) : 0;
}

}  // namespace rankfold
