// Copies an index, as it stands at one revision, to a directory that is then an index itself.
#pragma once

#include <cstdint>
#include <string>

#include "api/index.h"
#include "engine/base/context.h"
#include "engine/base/fields.h"

namespace rankfold {

struct BackupResult {
  std::string directory;
  int64_t revision = 0;
  int64_t copied_files = 0;
  int64_t copied_bytes = 0;
  int64_t kept_files = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.directory, {.name = "directory", .help = "where the copy is"});
    visit(self.revision, {.name = "revision", .help = "the revision that it holds"});
    visit(self.copied_files, {.name = "copied_files", .help = "the files that it lacked"});
    visit(self.copied_bytes, {.name = "copied_bytes", .help = "their size"});
    visit(self.kept_files, {.name = "kept_files", .help = "the files that it had already"});
  }
};

// `directory` is new, empty, or an earlier backup of this index that nobody has written to. A
// damaged index is refused, so that it cannot overwrite a good copy.
BackupResult Backup(Index& index, const std::string& directory, const Context& context);

}  // namespace rankfold
