// A model on disk: named arrays, mapped and never parsed, with a checksum for each 64 KiB.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/base/array.h"
#include "engine/base/context.h"
#include "storage/file.h"
#include "storage/schema.h"

namespace rankfold {

// Returns the checksum of the file's table, which MapArrayFile needs; see ModelHandle::Map.
uint64_t WriteArrayFile(NewFile& file, const ArrayTable& model, const Context& context);
ArrayTable MapArrayFile(const File& file, uint64_t checksum, bool verify_all);

// Writes a new file among the models of the index at `root`, and syncs it.
ModelRecord WriteModelFile(const std::string& root, const ArrayTable& model, uint64_t revision,
                           const Context& context);

// Holds a model's file open, so that it can be mapped even after its name is gone.
class ModelHandle {
 public:
  ModelHandle(const std::string& root, ModelRecord record);

  const ModelRecord& record() const { return record_; }
  bool is_missing() const { return !file_; }
  // Throws CorruptionError if the file is missing or is not what was written. Without `verify_all`,
  // damage to an array is found when that part of it is first read.
  ArrayTable Map(bool verify_all) const;

 private:
  ModelRecord record_;
  std::string path_;
  std::optional<File> file_;
};

}  // namespace rankfold
