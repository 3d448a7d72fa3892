#include "storage/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include "engine/base/error.h"

namespace rankfold {

void ThrowFileError(std::string_view action, const std::string& path) {
  throw Error("cannot {} {}: {}", action, path, std::generic_category().message(errno));
}

File::File(std::string path, int flags, std::string name)
    : path_(std::move(path)),
      name_(name.empty() ? path_ : std::move(name)),
      descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0) ThrowFileError((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", name_);
  if ((flags & O_CREAT) != 0) InheritOwner(path_);
}

std::optional<File> File::OpenIfPresent(std::string path) {
  File file;
  file.name_ = file.path_ = std::move(path);
  file.descriptor_ = open(file.path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (file.descriptor_ >= 0) return file;
  if (errno != ENOENT && errno != ENOTDIR) ThrowFileError("read", file.path_);
  return std::nullopt;
}

File File::Temporary(const std::string& folder) {
  File file(folder + "/" + RandomName(), O_RDWR | O_CREAT | O_EXCL, "a file in " + folder);
  unlink(file.path().c_str());
  return file;
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)),
      name_(std::move(other.name_)),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(name_, other.name_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool File::IsStillNamed() const {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

uint64_t File::Size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) ThrowFileError("read", name_);
  return status.st_size;
}

void File::Read(uint64_t offset, size_t size, std::string& out) const {
  const size_t start = out.size();
  out.resize(start + size);
  size_t done = 0;
  while (done < size) {
    const ssize_t count =
        pread(descriptor_, &out[start + done], size - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) ThrowFileError("read", name_);
    done += std::max<ssize_t>(count, 0);
  }
  out.resize(start + done);
}

std::string File::ReadAll() const {
  std::string bytes;
  Read(0, Size(), bytes);
  return bytes;
}

void File::Write(uint64_t offset, std::string_view bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) ThrowFileError("write", name_);
    done += std::max<ssize_t>(count, 0);
  }
}

void File::Sync() const {
  if (fsync(descriptor_) != 0) ThrowFileError("sync", name_);
}

bool File::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) ThrowFileError("lock", name_);
  return false;
}

void File::Unlock() const { flock(descriptor_, LOCK_UN); }

Wait::Wait(std::string reason, std::optional<std::chrono::milliseconds> patience,
           const Context& context)
    : reason_(std::move(reason)), patience_(patience), context_(context) {}

void Wait::Lock(const File& file) {
  using std::chrono::milliseconds;
  while (!file.TryLock()) {
    context_.CheckCancelled();
    const auto waited = std::chrono::steady_clock::now() - start_;
    if (patience_ && waited >= *patience_) throw BusyError("{}: try again later", reason_);
    const bool long_wait = waited > milliseconds(500);
    if (long_wait && !std::exchange(noticed_, true)) context_.Notice(reason_ + ": waiting");
    std::this_thread::sleep_for(milliseconds(long_wait ? 10 : 2));
  }
}

NewFile::NewFile(std::string path)
    : path_(std::move(path)),
      file_(std::filesystem::path(path_).replace_filename("." + RandomName() + ".tmp"),
            O_WRONLY | O_CREAT | O_EXCL, path_) {}

NewFile::~NewFile() { unlink(file_.path().c_str()); }

void NewFile::Append(std::string_view bytes) {
  file_.Write(size_, bytes);
  size_ += bytes.size();
}

void NewFile::Keep(bool sync) {
  if (sync) file_.Sync();
  Rename(file_.path(), path_);
}

void InheritOwner(const std::string& path) {
  struct stat folder {};
  if (geteuid() == 0 && stat(std::filesystem::path(path).parent_path().c_str(), &folder) == 0 &&
      folder.st_uid != 0 && (folder.st_mode & 077) == 0) {
    std::ignore = lchown(path.c_str(), folder.st_uid, folder.st_gid);
  }
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void MakeFolder(const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) ThrowFileError("create", path);
  InheritOwner(path);
}

void SyncFolder(const std::string& path) { File(path, O_RDONLY | O_DIRECTORY).Sync(); }

void Rename(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) != 0) ThrowFileError("write", to);
}

std::vector<std::string> ListFolder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    names.push_back(entry.path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Error("cannot read {}: {}", path, error.message());
  }
  return names;
}

bool ClearFolder(const std::string& folder, const std::vector<std::string>& keep) {
  bool cleared = true;
  for (const std::string& name : ListFolder(folder)) {
    if (std::find(keep.begin(), keep.end(), name) != keep.end()) continue;
    std::error_code error;
    std::filesystem::remove_all(std::filesystem::path(folder) / name, error);
    cleared = cleared && !error;
  }
  return cleared;
}

std::string RandomName() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace rankfold
