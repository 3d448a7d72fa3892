// Files by descriptor. Every failure throws an Error that names the file and the cause.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"

namespace rankfold {

// Owns a descriptor, and any lock on it. What it creates is private to the owner.
class File {
 public:
  // `flags` are those of open(2).
  // Messages give `name`, if there is one, for the path.
  File(std::string path, int flags, std::string name = {});
  // Nothing if there is no such file.
  static std::optional<File> OpenIfPresent(std::string path);
  // A file in `folder` that has no name, and so goes with the process.
  static File Temporary(const std::string& folder);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  // Whether its path still leads to it.
  bool IsStillNamed() const;
  uint64_t Size() const;
  // Appends `size` bytes to `out`, or as many as there are.
  void Read(uint64_t offset, size_t size, std::string& out) const;
  std::string ReadAll() const;
  void Write(uint64_t offset, std::string_view bytes) const;
  void Sync() const;

  // flock(2), exclusive.
  bool TryLock() const;
  void Unlock() const;

 private:
  File() = default;

  std::string path_;
  std::string name_;
  int descriptor_ = -1;
};

// One file of a consistent copy, which stays readable whatever happens to its name.
struct LiveFile {
  std::string name;
  File file;
  uint64_t size = 0;
};

// A file that gets its name only once it is whole and on disk, and is otherwise removed.
class NewFile {
 public:
  explicit NewFile(std::string path);
  ~NewFile();

  uint64_t size() const { return size_; }
  void Append(std::string_view bytes);
  // Replaces any file of its name. The caller syncs the folder.
  void Keep(bool sync = true);

 private:
  std::string path_;
  File file_;
  uint64_t size_ = 0;
};

// The time that one operation may spend waiting for locks.
class Wait {
 public:
  // `reason` says who is in the way: "another process is writing to films".
  Wait(std::string reason, std::optional<std::chrono::milliseconds> patience,
       const Context& context);

  // Gives one notice if it takes long, and throws BusyError when patience runs out.
  void Lock(const File& file);

 private:
  std::string reason_;
  std::optional<std::chrono::milliseconds> patience_;
  const Context& context_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool noticed_ = false;
};

// Throws Error for errno: "cannot write PATH: No space left on device".
[[noreturn]] void ThrowFileError(std::string_view action, const std::string& path);

// Gives what root made in another user's private folder to that user, so that a command run with
// sudo does not lock a daemon out of its index.
void InheritOwner(const std::string& path);

bool Exists(const std::string& path);
// Does nothing if it exists.
void MakeFolder(const std::string& path);
void SyncFolder(const std::string& path);
void Rename(const std::string& from, const std::string& to);
std::vector<std::string> ListFolder(const std::string& path);
// Removes all that `folder` holds but the names in `keep`. Returns whether it all went.
bool ClearFolder(const std::string& folder, const std::vector<std::string>& keep = {});
// 32 hexadecimal digits.
std::string RandomName();

}  // namespace rankfold
