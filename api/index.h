// An open index, and one immutable view of it. The verbs beside this file take one or the other.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "storage/index_directory.h"

namespace rankfold {

class Chore;
class Overlay;
class Snapshot;

// Safe to share between threads.
class Index {
 public:
  // Throws NotFoundError if `path` is not an index.
  explicit Index(const std::string& path, const OpenOptions& options = {});
  ~Index();

  IndexDirectory& directory() const { return *directory_; }

  // The latest committed data, with the current model and what changed since it was built.
  // Throws StateError if there is no model.
  std::shared_ptr<const Snapshot> snapshot() const;
  // For a process that asks once: calls `ask` with a snapshot whose saved overlay is verified only
  // as far as it is read. If that part is damaged, calls it again with one that is sound.
  void LookUp(const Context& context, const std::function<void(const Snapshot&)>& ask) const;
  // Maps and verifies a new model or saved overlay, so that no query has to. Folds nothing in, and
  // does not wait for a thread that does.
  void Prepare() const;

  // For a long-lived process: verify each model whole when it is first used. If a new one is
  // damaged, report it and go on with the one in use.
  void GuardModels(std::function<void(const std::string& problem)> report);

  // After a write, so that other processes need not fold it in; see api/overlay.h.
  void SaveOverlay(const Context& context) const;
  // The same in a moment, on a thread of its own, for many writes together.
  void SaveOverlaySoon() const;

 private:
  // These need mutex_. They take up the current model and its saved overlay, and then the commits
  // after that, and return the view that they reached: null if Overlay::Advance refused.
  std::shared_ptr<const StoreView> TakeUpFiles() const;
  std::shared_ptr<const StoreView> TakeUpCommits(const Context& context, bool bounded) const;

  std::unique_ptr<IndexDirectory> directory_;
  mutable std::mutex mutex_;  // guards the next five
  std::function<void(const std::string&)> report_damage_;
  mutable std::unique_ptr<Overlay> overlay_;
  mutable std::string model_name_;                     // of the last model that was tried
  mutable std::shared_ptr<const StoreView> taken_up_;  // by TakeUpFiles
  mutable std::shared_ptr<const Snapshot> snapshot_;
  std::unique_ptr<Chore> saver_;
};

}  // namespace rankfold
