// Goes back to the model before the last build. The data stays as it is, and all of it still
// counts.
#pragma once

#include <cstdint>

#include "api/index.h"
#include "engine/base/context.h"
#include "engine/base/fields.h"

namespace rankfold {

struct RollbackResult {
  int64_t model_revision = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.model_revision, {.name = "model_revision",
                                .help = "the revision that the model now in use was built on"});
  }
};

// Throws StateError if there is no earlier model.
RollbackResult Rollback(Index& index, const Context& context);

}  // namespace rankfold
