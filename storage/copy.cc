#include "storage/copy.h"

#include <fcntl.h>

#include <algorithm>

#include "engine/base/error.h"
#include "storage/database.h"
#include "storage/layout.h"
#include "storage/overlay_files.h"
#include "storage/verify.h"
#include "storage/writer.h"

namespace rankfold {
namespace {

constexpr uint64_t kCopyBytes = 1 << 20;

std::vector<std::string> NamesOf(const std::vector<LiveFile>& files) {
  std::vector<std::string> names(files.size());
  std::transform(files.begin(), files.end(), names.begin(), [](auto& file) { return file.name; });
  return names;
}

// Whether the two had one history up to this revision. The forks tell that for good. The log, while
// it lasts, also tells it for a directory that was copied by other means than a backup.
bool AgreeUpTo(uint64_t revision, const StoreView& left, const StoreView& right) {
  const auto forks_of = [&](const StoreView& view) {
    std::vector<Fork> forks = view.state().forks;
    std::erase_if(forks, [&](const Fork& fork) { return fork.revision > revision; });
    return forks;
  };
  const std::optional<uint64_t> one = left.StampOf(revision);
  const std::optional<uint64_t> other = right.StampOf(revision);
  return forks_of(left) == forks_of(right) && (!one || !other || one == other);
}

void RequireEarlierState(const std::string& target, uint64_t revision,
                         const IndexDirectory& index) {
  const std::shared_ptr<const StoreView> source = index.View();
  if (revision > source->revision()) {
    throw Error("{} is newer than {}: back up to a new directory", target, index.path());
  }
  try {
    if (AgreeUpTo(revision, *source, *IndexDirectory::Open(target, {.read_only = true})->View()))
      return;
  } catch (const CorruptionError&) {
    return;  // the backup mends it
  }
  throw Error("{} has changes that {} never had, which a backup would lose: name a new directory",
              target, index.path());
}

class Copier {
 public:
  Copier(IndexDirectory& index, const Context& context) : id_(index.id()), context_(context) {
    SavedOverlay saved = SavedOverlay::Open(index.root());
    index.writer().Pause(context, [&](const StoreView& view, Database& database) {
      counts_.revision = view.revision();
      store_ = database.OpenLiveFiles();
      if (view.model() != nullptr && saved.Fits(*view.model(), view))
        overlay_ = std::move(saved).TakeFiles();
      for (const ModelRecord& model : view.state().models) {
        File file(ModelFolder(index.root()) + "/" + model.name, O_RDONLY);
        const uint64_t size = file.Size();
        models_.push_back({model.name, std::move(file), size});
      }
    });
    for (const auto* files : {&store_, &models_, &overlay_}) {
      for (const LiveFile& file : *files) total_bytes_ += file.size;
    }
  }

  const CopyCounts& counts() const { return counts_; }

  void CopyTo(const std::string& root) {
    const std::string store = StoreFolder(root);
    MakeFolder(ModelFolder(root));
    // A log here is empty or was never acknowledged, and would be replayed on the new tables.
    std::vector<std::string> kept = ListFolder(store);
    std::erase_if(kept, [](const std::string& name) { return name.ends_with(".log"); });
    if (!ClearFolder(store, kept)) throw Error("cannot remove the old logs of {}", store);

    for (const LiveFile& model : models_) Copy(model, ModelFolder(root));
    SyncFolder(ModelFolder(root));
    for (const LiveFile& file : store_) {
      if (&file == &store_.back()) SyncFolder(store);
      Copy(file, store);
    }
    SyncFolder(store);
    if (!overlay_.empty()) MakeFolder(OverlayFolder(root));
    for (const LiveFile& file : overlay_) Copy(file, OverlayFolder(root));
    NewFile current(store + "/CURRENT");
    current.Append(store_.back().name + "\n");
    current.Keep();
    SyncFolder(store);
    const File revision(RevisionPath(root), O_WRONLY | O_CREAT);
    WriteRevision(revision, {id_, counts_.revision, /*is_backup=*/true});
    revision.Sync();

    kept = NamesOf(store_);
    kept.emplace_back("CURRENT");
    ClearFolder(store, kept);
    ClearFolder(ModelFolder(root), NamesOf(models_));
    ClearFolder(OverlayFolder(root), NamesOf(overlay_));
  }

 private:
  // Comparing the bytes, and not just the name, also mends a copy that has been damaged.
  bool Matches(const LiveFile& source, const std::string& path) const {
    const std::optional<File> copy = File::OpenIfPresent(path);
    if (!copy || copy->Size() != source.size) return false;
    for (uint64_t offset = 0; offset < source.size; offset += kCopyBytes) {
      std::string copied;
      copy->Read(offset, kCopyBytes, copied);
      if (copied != ReadPiece(source, offset)) return false;
    }
    return true;
  }

  std::string ReadPiece(const LiveFile& source, uint64_t offset) const {
    context_.Progress(
        "copying", static_cast<double>(done_bytes_ + offset) / static_cast<double>(total_bytes_));
    std::string piece;
    source.file.Read(offset, std::min(kCopyBytes, source.size - offset), piece);
    return piece;
  }

  void Copy(const LiveFile& source, const std::string& folder) {
    const std::string path = folder + "/" + source.name;
    if (Matches(source, path)) {
      ++counts_.kept_files;
    } else {
      NewFile copy(path);
      for (uint64_t offset = 0; offset < source.size; offset += kCopyBytes) {
        copy.Append(ReadPiece(source, offset));
      }
      copy.Keep();
      ++counts_.copied_files;
      counts_.copied_bytes += static_cast<int64_t>(source.size);
    }
    done_bytes_ += source.size;
  }

  std::string id_;
  const Context& context_;
  std::vector<LiveFile> overlay_;
  std::vector<LiveFile> store_;
  std::vector<LiveFile> models_;
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  CopyCounts counts_;
};

}  // namespace

CopyCounts CopyIndex(IndexDirectory& index, const std::string& target, const Context& context) {
  const std::string root = AbsolutePath(target);
  index.RequireOutside(target, "backup");
  try {
    VerifyIndex(index.path(), context);
  } catch (const CorruptionError& error) {
    throw CorruptionError("{}; do that first, since a damaged index is not backed up",
                          error.what());
  }
  CopyCounts counts;
  const auto copy = [&](const std::string& to) {
    Copier copier(index, context);
    copier.CopyTo(to);
    counts = copier.counts();
  };
  if (CreateIndex(target, index.id(), context, copy)) return counts;

  if (ReadIndexId(target) != index.id()) {
    throw Error("{} is another index, and no backup of {}: name a new directory", target,
                index.path());
  }
  Wait wait("another process is writing to " + target, std::nullopt, context);
  const File lease = TakeLease(root, wait);
  const RevisionStamp stamp = RevisionWatch(root).Read();
  if (!stamp.is_backup) {
    throw Error("{} has changes of its own, which a backup would lose: name a new directory",
                target);
  }
  RequireEarlierState(target, stamp.revision, index);
  copy(root);
  return counts;
}

}  // namespace rankfold
