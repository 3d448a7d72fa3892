// Reads every file of an index, and verifies its checksums and that its parts agree.
#pragma once

#include <cstdint>
#include <string>

#include "engine/base/context.h"
#include "engine/base/fields.h"

namespace rankfold {

struct CheckResult {
  bool ok = true;
  int64_t revision = 0;
  int64_t models = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.ok, {.name = "ok", .help = "true: damage is reported as an error"});
    visit(self.revision, {.name = "revision", .help = "the revision that was checked"});
    visit(self.models, {.name = "models", .help = "how many model files were checked"});
  }
};

// Throws CorruptionError, which says what is wrong. It writes nothing, and runs beside writers.
CheckResult Check(const std::string& index_path, const Context& context);

}  // namespace rankfold
