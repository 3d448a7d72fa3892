#include "api/backup.h"

#include "storage/copy.h"

namespace rankfold {

BackupResult Backup(Index& index, const std::string& directory, const Context& context) {
  const CopyCounts counts = CopyIndex(index.directory(), directory, context);
  return {.directory = directory,
          .revision = static_cast<int64_t>(counts.revision),
          .copied_files = counts.copied_files,
          .copied_bytes = counts.copied_bytes,
          .kept_files = counts.kept_files};
}

}  // namespace rankfold
