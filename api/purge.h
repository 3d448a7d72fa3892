// Removes every trace of what was deleted or overwritten from the files of an index. A model holds
// ids and titles, so it is built anew with its own options, and the older ones are dropped.
#pragma once

#include <cstdint>

#include "api/index.h"
#include "engine/base/context.h"
#include "engine/base/fields.h"

namespace rankfold {

struct PurgeResult {
  bool rebuilt = false;
  int64_t revision = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.rebuilt, {.name = "rebuilt", .help = "whether a new model was built"});
    visit(self.revision, {.name = "revision", .help = "what was deleted by this revision is gone"});
  }
};

PurgeResult Purge(Index& index, const Context& context);

}  // namespace rankfold
