// Writes all the data of an index as JSON Lines, which an ingest of the same kind reads back.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "api/index.h"
#include "engine/base/context.h"
#include "engine/base/fields.h"

namespace rankfold {

struct ExportDataResult {
  std::string output;
  int64_t lines = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.output, {.name = "output", .help = "the file that was written"});
    visit(self.lines, {.name = "lines", .help = "how many lines it has"});
  }
};

using TextSink = std::function<void(std::string_view lines)>;

// Returns the number of lines. They are in the byte order of their ids, or in a matrix's own order,
// so the same data gives the same bytes.
int64_t StreamData(Index& index, const TextSink& sink, const Context& context);

// The same, to a file that appears only once it is whole.
ExportDataResult ExportData(Index& index, const std::string& output, const Context& context);

}  // namespace rankfold
