// Keeps a served index fresh, on a thread of its own: takes up what other processes wrote, counts
// the changes since the model, and builds a new one when asked or when enough has changed.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "api/index.h"
#include "tools/server/message.h"
#include "tools/server/staleness.h"

namespace rankfold {

struct BuildStatus {
  bool running = false;
  int64_t builds = 0;
  int64_t failures = 0;
  std::optional<std::string> error;

  static void Fields(auto& self, auto&& visit) {
    visit(self.running, {.name = "running", .help = "whether a build is running or about to"});
    visit(self.builds, {.name = "builds", .help = "models built since the server started"});
    visit(self.failures, {.name = "failures", .help = "builds that failed since then"});
    visit(self.error, {.name = "error", .help = "why the last build failed, if it did"});
  }
};

// The index as it was a moment ago.
struct IndexWatch {
  bool readable = true;
  uint64_t revision = 0;
  uint64_t changes = 0;
  std::optional<std::chrono::system_clock::time_point> model_time;
};

class Rebuilder {
 public:
  // `rebuild_after` is as for Staleness. Throws if the index or its model cannot be read.
  Rebuilder(Index& index, int build_threads, std::optional<int64_t> rebuild_after);
  ~Rebuilder() { Stop(); }

  // The index's snapshot. Without a model, throws a StateError that says what is awaited.
  std::shared_ptr<const Snapshot> Ready() const;

  // The build sees all that was written before this call. Requests that wait for their turn share
  // one build. With `wait`, throws HttpError if it fails.
  BuildStatus RequestBuild(bool wait);
  BuildStatus status() const;
  IndexWatch watch() const;

  // Ends any build.
  void Stop();

 private:
  void Run();
  void Look();
  void TryToLook();
  bool IsDue() const;
  void Build();
  // Returns false if the rebuilder is to stop.
  bool Pause(std::chrono::milliseconds time);

  Index& index_;
  const int build_threads_;
  const bool builds_unasked_;
  // These belong to the thread.
  Staleness staleness_;
  Clock::time_point rest_until_;
  std::chrono::seconds backoff_{0};

  mutable std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  BuildStatus status_;
  IndexWatch watch_;
  bool requested_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace rankfold
