// The top of an index directory: how one is told from any other folder, how one comes to be, and
// the small file through which processes learn of each other's commits.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "engine/base/context.h"
#include "storage/file.h"

namespace rankfold {

inline std::string StoreFolder(const std::string& root) { return root + "/store"; }
inline std::string ModelFolder(const std::string& root) { return root + "/models"; }
inline std::string OverlayFolder(const std::string& root) { return root + "/overlay"; }
inline std::string TemporaryFolder(const std::string& root) { return root + "/tmp"; }
inline std::string RevisionPath(const std::string& root) { return root + "/revision"; }

std::string AbsolutePath(const std::string& path);

// Whether `path` has the format file of an index, of any version.
bool IsIndex(const std::string& path);
// The random id of the index. Throws NotFoundError if there is none, and Error if it is too new.
std::string ReadIndexId(const std::string& path);

// Makes an index at `path`, which must be free or an empty folder. `fill` gets a root with empty
// folders to put the store and the revision in; nothing is left if it throws. Returns false,
// without calling it, if there is an index already or another process makes one first.
bool CreateIndex(const std::string& path, const std::string& id, const Context& context,
                 const std::function<void(const std::string& root)>& fill);

// What the revision file says.
struct RevisionStamp {
  std::string index_id;
  uint64_t revision = 0;
  bool is_backup = false;  // no commit was made here since a backup wrote it
};

// Overwrites the file in place, in one write.
void WriteRevision(const File& file, const RevisionStamp& stamp);

// Reads the revision file often and cheaply. For one thread at a time.
class RevisionWatch {
 public:
  explicit RevisionWatch(std::string root) : root_(std::move(root)) {}

  // Throws CorruptionError if the file is missing or damaged.
  const RevisionStamp& Read();

 private:
  std::string root_;
  std::optional<File> file_;
  std::chrono::steady_clock::time_point opened_;
  std::string bytes_;
  std::string stamp_bytes_;
  RevisionStamp stamp_;
};

// Throws CorruptionError if the store is older than the revision file was before it was opened.
void RequireRevision(const std::string& root, uint64_t found, uint64_t promised);

// Takes the right to write to the index, which lasts while the result is open.
File TakeLease(const std::string& root, Wait& wait);
// The file that a process locks while it waits for the lease, and so asks the holder to let go.
File OpenLeaseQueue(const std::string& root);

}  // namespace rankfold
