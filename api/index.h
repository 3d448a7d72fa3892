// An open index, and one immutable view of it. The verbs beside this file take one or the other.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "storage/index_directory.h"

namespace rankfold {

class Snapshot;

// Safe to share between threads.
class Index {
 public:
  // Throws NotFoundError if `path` is not an index.
  explicit Index(const std::string& path, const OpenOptions& options = {});

  IndexDirectory& directory() const { return *directory_; }

  // The latest committed data, with the current model and what changed since it was built.
  // Throws StateError if there is no model.
  std::shared_ptr<const Snapshot> snapshot() const;

  // For a long-lived process: verify each model whole when it is first used. If a new one is
  // damaged, report it and go on with the one in use.
  void GuardModels(std::function<void(const std::string& problem)> report);

 private:
  std::unique_ptr<IndexDirectory> directory_;
  mutable std::mutex mutex_;  // guards the rest
  std::function<void(const std::string&)> report_damage_;
  mutable std::shared_ptr<const Snapshot> snapshot_;
  mutable std::string model_name_;  // of the last model that was tried
};

}  // namespace rankfold
