// The write side of an index directory: takes the lease, lands commits one at a time, shares syncs
// between threads, and gives the lease up when another process asks or a write has failed.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "engine/base/context.h"
#include "storage/commit.h"
#include "storage/store_view.h"

namespace rankfold {

// Safe to share between threads.
class Writer {
 public:
  struct Settings {
    std::string path;  // for messages
    std::string root;
    std::string index_id;
    std::optional<std::chrono::milliseconds> patience;
    // Gets each view once it is on disk, and before other processes are told.
    std::function<void(std::shared_ptr<const StoreView>)> on_durable;
  };
  explicit Writer(Settings settings);
  ~Writer();

  // See IndexDirectory::Write.
  void Write(const Context& context, const std::function<void(const StoreView&, Commit&)>& fill);
  // Calls `visit` while nothing can be committed, and all that was is on disk.
  void Pause(const Context& context, const std::function<void(const StoreView&, Database&)>& visit);
  // Rewrites the files of the store with only what the latest revision holds.
  void Rewrite(const Context& context);

 private:
  struct Lease;
  // These need mutex_.
  std::unique_lock<std::mutex> Acquire(const Context& context);
  void OpenDatabase(Lease& lease) const;
  void Release(bool finish_compactions) noexcept;
  void Keep();

  void Sync(Lease& lease, uint64_t revision) const;

  Settings settings_;
  std::mutex mutex_;
  std::shared_ptr<Lease> lease_;
  std::condition_variable wake_;
  bool stopping_ = false;
  std::thread keeper_;
};

}  // namespace rankfold
