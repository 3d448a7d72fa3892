// What predicts ratings under --method best, beside each item's Placement::predictor.
#pragma once

#include "engine/base/fields.h"

namespace rankfold {

// What was fitted; shown by `build` and `info`.
struct RatingSummary {
  double noise = 0;

  static void Fields(auto& self, auto&& visit) { visit(self.noise, {.name = "noise"}); }
};

struct RatingModel {
  static void Fields(auto& /*self*/, auto&& /*visit*/) {}
};

}  // namespace rankfold
