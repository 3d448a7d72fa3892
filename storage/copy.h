// Backups. The lease is held only to open the files of one revision, which are copied after.
//
// An earlier copy is brought up to date in an order that keeps it whole at every moment, for a
// process that is reading it and for a crash: new files, then the manifest, then the revision.
#pragma once

#include <cstdint>
#include <string>

#include "engine/base/context.h"
#include "storage/index_directory.h"

namespace rankfold {

struct CopyCounts {
  uint64_t revision = 0;
  int64_t copied_files = 0;
  int64_t copied_bytes = 0;
  int64_t kept_files = 0;
};

CopyCounts CopyIndex(IndexDirectory& index, const std::string& target, const Context& context);

}  // namespace rankfold
