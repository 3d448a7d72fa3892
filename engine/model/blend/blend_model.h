// What the top-N blend keeps beside the placements of users and items. docs/top-n.md has the
// method.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/fields.h"

namespace rankfold {

// What tuning chooses. A signal that is not used has the weight 0, and no dimensions.
struct BlendSettings {
  int64_t spectral_rank = 0;
  double spectral_weight = 0;
  int64_t factors = 0;  // of least squares
  double factor_weight = 0;
  double confidence = 0;
  double ridge = 0;
  double neighbour_weight = 0;
  double neighbour_tilt = 0;   // the power of an item's reach that multiplies its neighbour score
  double tilt = 0;             // the same for its whole score
  double emphasis = 0.5;       // the power of a damped count in a history
  double half_life = 0;        // of the entries of a history, in days; 0 for none
  double trend_half_life = 0;  // in days, for telling which items are rising; 0 for none
  double trend = 0.5;          // the power of an item's rise that multiplies its score

  auto operator<=>(const BlendSettings&) const = default;  // NOLINT(modernize-use-nullptr)

  static void Fields(auto& self, auto&& visit) {
    visit(self.spectral_rank, {.name = "spectral_rank"});
    visit(self.spectral_weight, {.name = "spectral_weight"});
    visit(self.factors, {.name = "factors"});
    visit(self.factor_weight, {.name = "factor_weight"});
    visit(self.confidence, {.name = "confidence"});
    visit(self.ridge, {.name = "ridge"});
    visit(self.neighbour_weight, {.name = "neighbour_weight"});
    visit(self.neighbour_tilt, {.name = "neighbour_tilt"});
    visit(self.tilt, {.name = "tilt"});
    visit(self.emphasis, {.name = "emphasis"});
    visit(self.half_life, {.name = "half_life"});
    visit(self.trend_half_life, {.name = "trend_half_life"});
    visit(self.trend, {.name = "trend"});
  }
};

// What was chosen and how well it did; shown by `build` and `info`.
struct BlendSummary {
  BlendSettings settings;
  int64_t tuned_entries = 0;  // the size of the data when it was tuned; 0 for fixed settings
  int64_t slice_users = 0;
  bool slice_is_latest = false;
  double ndcg = 0;  // at 20, on the slice
  double popularity_ndcg = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.settings, {.name = "settings"});
    visit(self.tuned_entries, {.name = "tuned_entries"});
    visit(self.slice_users, {.name = "slice_users"});
    visit(self.slice_is_latest, {.name = "slice_is_latest"});
    visit(self.ndcg, {.name = "ndcg"});
    visit(self.popularity_ndcg, {.name = "popularity_ndcg"});
  }
};

// The summary in a few lines for a person, each ending in a newline.
std::string DescribeBlend(const BlendSummary& summary);

// How a degree, the summed strength of a user's or an item's entries, compares with the others.
struct DegreeScale {
  // Without this, tiny cliques take nearly all the rank of the SVD.
  static constexpr float kDamping = 10;

  // Geometric means, over the entries, of the damped degrees.
  double typical_user = 1;
  double typical_item = 1;

  // The fourth root of the damped degree over the typical one.
  float Reach(float item_degree) const;
  // The inverse square root of the same for a user: a long history says less with each entry.
  float Focus(float user_degree) const;

  static void Fields(auto& self, auto&& visit) {
    visit(self.typical_user, {.name = "typical_user"});
    visit(self.typical_item, {.name = "typical_item"});
  }
};

struct BlendModel {
  DegreeScale scale;
  double recent_share = 1;         // of all strength, what the trend's half-life leaves
  std::vector<double> item_prior;  // see LeastSquaresFit
  bool embeds_factors = false;     // or else singular coordinates; see embedding.h
  uint64_t tag_dimensions = 0;     // the last of an item's embedding

  static void Fields(auto& self, auto&& visit) {
    visit(self.scale, {.name = "scale"});
    visit(self.recent_share, {.name = "recent_share"});
    visit(self.item_prior, {.name = "item_prior"});
    visit(self.embeds_factors, {.name = "embeds_factors"});
    visit(self.tag_dimensions, {.name = "tag_dimensions"});
  }
};

}  // namespace rankfold
