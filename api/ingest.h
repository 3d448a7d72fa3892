// Reads files into an index, which is made if there is none. All of it lands, or nothing does.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "engine/base/fields.h"
#include "storage/formats/in_memory.h"
#include "storage/formats/read_options.h"
#include "storage/formats/summary.h"

namespace rankfold {

// The kinds of index, in their order, and the catalogue that goes with the first two.
enum class IngestKind { kRatings, kEvents, kText, kMatrix, kItems };
constexpr std::array<std::string_view, 5> EnumNames(IngestKind /*unused*/) {
  return {"ratings", "events", "text", "matrix", "items"};
}

struct IngestOptions {
  ReadOptions read;
  std::string language;
  bool replace = false;
  bool sync = false;
  bool dry_run = false;
  // For a caller that has the entries in memory. The one path then only names them.
  const MemoryEntries* entries = nullptr;

  static void Fields(auto& self, auto&& visit) {
    ReadOptions::Fields(self.read, visit);
    visit(self.language, {.name = "language",
                          .help = "how a new text index stems words: english unless given, or none",
                          .value = "NAME"});
    visit(self.replace,
          {.name = "replace", .help = "drop the old data; new ratings or events keep the items"});
    visit(self.sync, {.name = "sync", .help = "drop the documents whose files are gone"});
    visit(self.dry_run, {.name = "dry_run", .help = "show how it is read, and store nothing"});
  }
};

struct IngestResult {
  IngestKind kind = IngestKind::kRatings;
  std::vector<FileSummary> files;
  int64_t read = 0;
  int64_t repeats = 0;
  int64_t replaced = 0;
  std::optional<int64_t> added_to;
  std::optional<int64_t> older;
  std::optional<int64_t> unchanged;
  std::optional<int64_t> removed;
  std::optional<int64_t> already_ingested;
  int64_t new_rows = 0;
  int64_t new_columns = 0;
  bool dry_run = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.kind, {.name = "kind", .help = "what was ingested"});
    visit(self.files, {.name = "files", .help = "how each file or folder was read"});
    visit(self.read, {.name = "read", .help = "the entries, items or documents taken"});
    visit(self.repeats, {.name = "repeats", .help = "those that repeat another of this ingest"});
    visit(self.replaced, {.name = "replaced", .help = "those that replace one that was stored"});
    visit(self.added_to,
          {.name = "added_to", .help = "the stored counts that events without times add to"});
    visit(self.older,
          {.name = "older", .help = "the ratings ignored as older than the stored one"});
    visit(self.unchanged, {.name = "unchanged", .help = "those that were stored just so"});
    visit(self.removed, {.name = "removed", .help = "the ids dropped by --sync or --replace"});
    visit(self.already_ingested, {.name = "already_ingested",
                                  .help = "the files skipped because they were counted before"});
    visit(self.new_rows, {.name = "new_rows", .help = "new users, documents or rows"});
    visit(self.new_columns, {.name = "new_columns", .help = "new items, terms or columns"});
    visit(self.dry_run, {.name = "dry_run", .help = "whether nothing was stored"});
  }
};

// Waits for any other writer.
IngestResult Ingest(const std::string& index_path, IngestKind kind,
                    const std::vector<std::string>& paths, const IngestOptions& options,
                    const Context& context);

}  // namespace rankfold
