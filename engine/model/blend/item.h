// How the blend lays out an item's Placement, whether it was fitted or folded in:
//
//   factors    boost [y, reach v], for y its least-squares factors and v its row of V
//   embedding  see embedding.h
//   links      each link's strength, times the Pull of the item that it leads to
//   traits     its degree and its boost
#pragma once

#include <cstddef>
#include <span>

#include "engine/model/blend/blend_model.h"

namespace rankfold::blend {

struct ItemTraits {
  static constexpr size_t kWidth = 2;

  float degree = 0;
  float boost = 1;  // multiplies its whole score: the tilt and the trend

  static ItemTraits Read(std::span<const float> traits) { return {traits[0], traits[1]}; }
};

// Borrows the model's parts.
struct ItemLayout {
  const BlendSettings& settings;
  const DegreeScale& scale;

  ItemTraits Traits(float degree, float rise) const;
  float Pull(const ItemTraits& traits) const;
  // `factors` holds [y, v].
  void ScaleFactors(const ItemTraits& traits, std::span<float> factors) const;
};

// Placement::scale for a user or an item: a cosine, shrunk where the entries are few beside the
// typical degree of that side.
float SimilarityScale(std::span<const float> embedding, size_t entries, double typical_degree);

}  // namespace rankfold::blend
