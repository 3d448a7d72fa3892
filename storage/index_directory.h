// An index on disk, shared with any number of other processes: views to read, a lease to write, and
// the model files. docs/storage.md describes the files and the locks.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "engine/base/array.h"
#include "engine/base/context.h"
#include "storage/file.h"
#include "storage/store_view.h"

namespace rankfold {

class Commit;
class RevisionWatch;
class Writer;

struct OpenOptions {
  // Every write throws StateError. Reading never writes to the directory, with or without this.
  bool read_only = false;
  // How long a write waits for another process before it throws BusyError. Without a limit it
  // gives a notice, and waits until its context is cancelled.
  std::optional<std::chrono::milliseconds> patience;
};

// Safe to share between threads. The first write takes the lease, which is then kept until another
// process asks for it. Views may outlive the directory.
class IndexDirectory {
 public:
  // Throws NotFoundError if `path` is not an index, and Error if its format is newer than ours.
  static std::unique_ptr<IndexDirectory> Open(const std::string& path,
                                              const OpenOptions& options = {});
  // Runs `work` on the index at `path`, or on a new one that appears there only if `work` returns.
  // A directory that holds anything else is refused.
  static void OpenOrCreate(const std::string& path, const Context& context,
                           const std::function<void(IndexDirectory&)>& work);
  // Makes an empty index, whose first write settles its kind, unless there is an index already.
  static void Create(const std::string& path);
  ~IndexDirectory();

  // As the user gave it, for messages.
  const std::string& path() const { return path_; }
  // The absolute path of the files.
  const std::string& root() const { return root_; }
  // Throws UsageError if writing `what` to `target` would write into the index.
  void RequireOutside(const std::string& target, std::string_view what) const;
  const std::string& id() const { return id_; }
  Kind kind() const { return View()->kind(); }
  std::string language() const { return View()->language(); }

  // The latest revision that any process has committed. While there is no newer one, this is the
  // same pointer, at the cost of one small read.
  std::shared_ptr<const StoreView> View() const;

  // Calls `fill` with the lease held and no other write under way, then stores all that it put in
  // the commit, or nothing if it throws. On return the commit is on disk and in every new view.
  // Threads that write at once share their syncs.
  void Write(const Context& context, const std::function<void(const StoreView&, Commit&)>& fill);

  // One build at a time: take this first, then the view to fit, and hold it until Publish returns.
  // That keeps the log complete from the view's revision on. Waits as a write does.
  [[nodiscard]] File LockBuild(const Context& context);
  // Makes `model`, fitted to the view of `revision`, the current model, and keeps the one before.
  void Publish(const ArrayTable& model, uint64_t revision, const Context& context = {});
  // Goes back to the model before the current one, which is dropped.
  ModelRecord Rollback(const Context& context);
  // Drops every model fitted before `revision`, and rewrites the files so that they hold nothing
  // that was deleted or overwritten.
  void Scrub(uint64_t revision, const Context& context);

  // Throws StateError if the index was opened read-only.
  Writer& writer();

 private:
  IndexDirectory(std::string path, std::string root, std::string id, const OpenOptions& options);
  std::shared_ptr<const StoreView> OpenView() const;
  void Adopt(std::shared_ptr<const StoreView> view) const;
  bool RemoveUnusedModels() const;

  std::string path_;
  std::string root_;
  std::string id_;
  OpenOptions options_;
  mutable std::mutex mutex_;  // guards the next two
  std::unique_ptr<RevisionWatch> watch_;
  mutable std::shared_ptr<const StoreView> view_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace rankfold
