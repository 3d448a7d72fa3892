// What the top-N blend keeps beside the placements of users and items.
#pragma once

#include "engine/base/fields.h"

namespace rankfold {

// What was chosen and how well it did; shown by `build` and `info`.
struct BlendSummary {
  double half_life = 0;

  static void Fields(auto& self, auto&& visit) { visit(self.half_life, {.name = "half_life"}); }
};

struct BlendModel {
  static void Fields(auto& /*self*/, auto&& /*visit*/) {}
};

}  // namespace rankfold
