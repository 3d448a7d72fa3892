// Writes a model's factors as NumPy files.
#pragma once

#include <string>
#include <vector>

#include "api/index.h"
#include "engine/base/fields.h"

namespace rankfold {

struct ExportedFactors {
  std::vector<std::string> files;

  static void Fields(auto& self, auto&& visit) { visit(self.files, {.name = "files"}); }
};

// Makes the folder `output` if need be, with a file for each part of ReadFactors.
ExportedFactors ExportFactors(const Index& index, const std::string& output,
                              const Context& context);

}  // namespace rankfold
