// How a file or folder was understood.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/fields.h"

namespace rankfold {

// XXH3-128 of a file's decompressed bytes.
using ContentHash = std::array<uint64_t, 2>;

struct FileSummary {
  std::string path;
  std::string format;
  std::optional<std::string> delimiter;
  std::optional<bool> header;
  std::vector<std::string> columns;  // such as "user=userId", or "user=1" without a header
  std::vector<std::string> unused_columns;
  std::optional<std::string> time_format;
  int64_t rows = 0;
  int64_t skipped_rows = 0;
  std::optional<int64_t> skipped_files;

  // For the rule that a file without times counts once. Set by ReadEntries.
  bool has_times = false;
  ContentHash content_hash = {};
  // Of the text index that the file was exported from; empty if it does not say.
  std::string language;

  static void Fields(auto& self, auto&& visit) {
    visit(self.path, {.name = "path", .help = "the file or folder"});
    visit(self.format, {.name = "format", .help = "what it was read as"});
    visit(self.delimiter, {.name = "delimiter", .help = "what separates its columns"});
    visit(self.header, {.name = "header", .help = "whether a row names the columns"});
    visit(self.columns, {.name = "columns", .help = "which column was taken for what"});
    visit(self.unused_columns, {.name = "unused_columns", .help = "the columns left out"});
    visit(self.time_format, {.name = "time_format", .help = "how its times were read"});
    visit(self.rows, {.name = "rows", .help = "the entries, items or documents read"});
    visit(self.skipped_rows, {.name = "skipped_rows", .help = "the malformed rows left out"});
    visit(self.skipped_files, {.name = "skipped_files", .help = "the files left out of a folder"});
  }
};

}  // namespace rankfold
