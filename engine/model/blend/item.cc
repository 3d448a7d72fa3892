#include "engine/model/blend/item.h"

#include <algorithm>
#include <cmath>

#include "engine/linalg/kernels.h"

namespace rankfold::blend {

ItemTraits ItemLayout::Traits(float degree, float rise) const {
  return {degree, std::pow(rise, static_cast<float>(settings.trend)) *
                      std::pow(scale.Reach(degree), static_cast<float>(settings.tilt))};
}

float ItemLayout::Pull(const ItemTraits& traits) const {
  return traits.boost *
         std::pow(scale.Reach(traits.degree), static_cast<float>(settings.neighbour_tilt));
}

void ItemLayout::ScaleFactors(const ItemTraits& traits, std::span<float> factors) const {
  const float reach = scale.Reach(traits.degree);
  for (float& factor : factors) factor *= traits.boost;
  for (float& factor : factors.subspan(settings.factors)) factor *= reach;
}

float SimilarityScale(std::span<const float> embedding, size_t entries, double typical_degree) {
  constexpr double kRounding = 1e-6;
  constexpr double kMostPriorEntries = 5;
  const double length = std::sqrt(Dot(embedding, embedding));
  if (length < kRounding) return 0;
  const double prior =
      std::clamp((typical_degree - DegreeScale::kDamping) / 4, 0.01, kMostPriorEntries);
  const auto count = static_cast<double>(entries);
  return static_cast<float>(std::sqrt(count / (count + prior)) / length);
}

}  // namespace rankfold::blend
