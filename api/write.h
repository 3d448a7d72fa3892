// Live writes, for a program that stays up. Each is all or nothing, on disk when it returns, and in
// the very next snapshot. Call them from many threads at once, and they share their syncs.
//
// They throw InputError for bad data, UsageError if the index is of another kind, BusyError if
// another process keeps the lease past OpenOptions::patience, and KeyReusedError. The first write
// to an empty index settles its kind. For deleting, see delete.h.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "api/index.h"
#include "engine/base/error.h"
#include "engine/base/fields.h"
#include "engine/base/kind.h"
#include "storage/formats/batch.h"

namespace rankfold {

// An idempotency key came again with other data.
struct KeyReusedError : Error {
  using Error::Error;
};

struct WriteResult {
  int64_t written = 0;
  bool replayed = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.written, {.name = "written", .help = "how many entries or records were given"});
    visit(self.replayed,
          {.name = "replayed", .help = "whether an earlier request with this key stored them"});
  }
};

// A write whose `key` is among the last million that were used stores nothing again. An empty key
// is none. Where the index has times, an entry without one is stamped now.
WriteResult WriteEntries(Index& index, Kind kind, const EntryBatch& batch,
                         std::string_view key = {});
WriteResult WriteItems(Index& index, const std::vector<Record>& items, std::string_view key = {});
WriteResult WriteDocuments(Index& index, const std::vector<Record>& documents,
                           std::string_view key = {});

}  // namespace rankfold
