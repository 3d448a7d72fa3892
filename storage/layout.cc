#include "storage/layout.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <thread>

#include "engine/base/error.h"
#include "storage/bytes.h"

namespace rankfold {
namespace {

constexpr int kFormatVersion = 1;
constexpr std::string_view kFormatStart = "rankfold index\nversion ";
constexpr size_t kIdSize = 32;
constexpr size_t kStampSize = 72;
// The format file while its index is being made. It marks what a killed process left as ours.
constexpr const char* kUnfinishedFormat = "format.new";

std::string FormatText(std::string_view id) {
  return fmt::format("{}{}\nid {}\n", kFormatStart, kFormatVersion, id);
}

std::string ReadFormatText(const std::string& path) {
  std::string text;
  std::error_code ignored;
  if (std::filesystem::is_directory(path + "/format", ignored)) return text;
  if (const auto file = File::OpenIfPresent(path + "/format")) file->Read(0, 4096, text);
  return text;
}

std::string StampText(const RevisionStamp& stamp) {
  const std::string text =
      fmt::format("{:020} {} {}", stamp.revision, stamp.is_backup ? 'b' : 'w', stamp.index_id);
  return fmt::format("{} {:015x}\n", text, Checksum(text) >> 4);
}

std::optional<RevisionStamp> ParseStamp(const std::string& text) {
  if (text.size() != kStampSize) return std::nullopt;
  RevisionStamp stamp{.index_id = text.substr(23, kIdSize), .is_backup = text[21] == 'b'};
  std::from_chars(text.data(), text.data() + 20, stamp.revision);
  return StampText(stamp) == text ? std::optional(stamp) : std::nullopt;
}

[[noreturn]] void ThrowOccupied(const std::string& path) {
  throw Error("{} exists and is not a rankfold index: name a new or empty directory", path);
}

// The marker goes last, so that what is left at any moment is still known to be ours.
void ClearUnfinished(const std::string& root) {
  if (ClearFolder(root, {kUnfinishedFormat, "lost+found"})) ClearFolder(root, {"lost+found"});
}

void FillNewIndex(const std::string& root, const std::string& id,
                  const std::function<void(const std::string&)>& fill) {
  const File format(root + "/" + kUnfinishedFormat, O_WRONLY | O_CREAT);
  format.Write(0, FormatText(id));
  for (const auto& folder : {StoreFolder, ModelFolder, TemporaryFolder}) MakeFolder(folder(root));
  fill(root);
  format.Sync();
  SyncFolder(root);
  Rename(format.path(), root + "/format");
  SyncFolder(root);
}

}  // namespace

std::string AbsolutePath(const std::string& path) {
  if (path.empty()) throw UsageError("the name of a directory cannot be empty");
  std::error_code error;
  std::filesystem::path absolute = std::filesystem::absolute(path, error);
  if (!error) absolute = std::filesystem::weakly_canonical(absolute, error);
  if (error) throw Error("cannot open {}: {}", path, error.message());
  return absolute.has_filename() ? absolute : absolute.parent_path();
}

bool IsIndex(const std::string& path) { return ReadFormatText(path).starts_with(kFormatStart); }

std::string ReadIndexId(const std::string& path) {
  const std::string text = ReadFormatText(path);
  if (text.starts_with(kFormatStart)) {
    int version = 0;
    std::from_chars(text.data() + kFormatStart.size(), text.data() + text.size(), version);
    if (version > kFormatVersion) {
      throw Error("{} has format version {}, and this rankfold reads up to version {}: upgrade it",
                  path, version, kFormatVersion);
    }
    std::string id = text.substr(std::min(text.size(), FormatText("").size() - 1), kIdSize);
    if (text == FormatText(id)) return id;
  } else if (!Exists(RevisionPath(path)) || Exists(path + "/" + kUnfinishedFormat)) {
    if (Exists(path)) throw NotFoundError("{} is not a rankfold index", path);
    throw NotFoundError("there is no index at {}: make one with rankfold ingest", path);
  }
  throw CorruptionError("{}/format is missing or damaged: restore the index from a backup", path);
}

bool CreateIndex(const std::string& path, const std::string& id, const Context& context,
                 const std::function<void(const std::string& root)>& fill) {
  const std::filesystem::path target = AbsolutePath(path);
  Wait wait(fmt::format("another process is creating {}", path), std::nullopt, context);
  while (!IsIndex(path)) {
    // A folder that exists may be a mount point, which no rename can replace.
    const bool in_place = Exists(target);
    const std::string parent = target.parent_path();
    const std::string root =
        in_place ? target.string() : fmt::format("{}/.{}.new", parent, target.filename().string());
    std::error_code error;
    if (in_place && !std::filesystem::is_directory(root, error)) ThrowOccupied(path);
    std::filesystem::create_directories(parent, error);
    if (mkdir(root.c_str(), 0700) != 0 && errno != EEXIST) ThrowFileError("create", path);
    const std::optional<File> lock = File::OpenIfPresent(root);
    if (!lock) continue;
    wait.Lock(*lock);
    if (!lock->IsStillNamed()) continue;
    if (IsIndex(path)) {
      if (!in_place) rmdir(root.c_str());
      break;
    }

    std::vector<std::string> names = ListFolder(root);
    std::erase(names, "lost+found");
    const bool ours = Exists(root + "/" + kUnfinishedFormat) || (!in_place && IsIndex(root));
    if (!names.empty() && !ours) ThrowOccupied(in_place ? path : root);
    try {
      ClearUnfinished(root);
      FillNewIndex(root, id, fill);
      if (!in_place) Rename(root, target);
    } catch (...) {
      ClearUnfinished(root);
      if (!in_place) rmdir(root.c_str());
      throw;
    }
    if (in_place) chmod(root.c_str(), 0700);
    if (!in_place) SyncFolder(parent);
    return true;
  }
  return false;
}

void WriteRevision(const File& file, const RevisionStamp& stamp) {
  file.Write(0, StampText(stamp));
}

const RevisionStamp& RevisionWatch::Read() {
  // Opening it again now and then shows a file that was replaced, and not overwritten.
  const auto now = std::chrono::steady_clock::now();
  if (!file_ || now - opened_ > std::chrono::milliseconds(100)) {
    file_ = File::OpenIfPresent(RevisionPath(root_));
    opened_ = now;
  }
  // A read beside a write may be torn.
  for (int attempt = 0; file_ && attempt < 5; ++attempt) {
    bytes_.clear();
    file_->Read(0, kStampSize, bytes_);
    if (!bytes_.empty() && bytes_ == stamp_bytes_) return stamp_;
    if (const std::optional<RevisionStamp> stamp = ParseStamp(bytes_)) {
      stamp_bytes_ = bytes_;
      return stamp_ = *stamp;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (!file_ && !stamp_bytes_.empty() && !IsIndex(root_)) {
    throw StateError("{} was removed: once it is back, restart the server, or open it again",
                     root_);
  }
  throw CorruptionError("{} is missing or damaged: restore the index from a backup",
                        RevisionPath(root_));
}

void RequireRevision(const std::string& root, uint64_t found, uint64_t promised) {
  if (found >= promised) return;
  throw CorruptionError("{} has lost its commits from {} to {}: restore the index from a backup",
                        StoreFolder(root), found + 1, promised);
}

File OpenLeaseQueue(const std::string& root) { return {root + "/queue.lock", O_RDWR | O_CREAT}; }

// A holder that lets go must queue to get the lease back, so whoever asked is served first.
File TakeLease(const std::string& root, Wait& wait) {
  const File queue = OpenLeaseQueue(root);
  File lease(root + "/write.lock", O_RDWR | O_CREAT);
  wait.Lock(queue);
  wait.Lock(lease);
  return lease;
}

}  // namespace rankfold
