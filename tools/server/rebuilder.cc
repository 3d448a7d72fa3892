#include "tools/server/rebuilder.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <filesystem>

#include "api/json.h"
#include "storage/layout.h"
#include "tools/server/child_build.h"

namespace rankfold {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kLookInterval = 100ms;
// After a build, unasked ones rest this many times as long as it took.
constexpr int kRestFactor = 4;
constexpr std::chrono::seconds kLongestBackoff = 10min;

std::chrono::system_clock::time_point WriteTimeOf(const Index& index, const ModelRecord& model) {
  std::error_code gone;
  const auto time = std::filesystem::last_write_time(
      ModelFolder(index.directory().root()) + "/" + model.name, gone);
  return gone ? std::chrono::system_clock::now() : std::chrono::file_clock::to_sys(time);
}

bool IsAnotherBuilding(Index& index) {
  try {
    const File lock = index.directory().LockBuild({.is_cancelled = [] { return true; }});
    return false;
  } catch (const Cancelled&) {
    return true;
  }
}

}  // namespace

Rebuilder::Rebuilder(Index& index, int build_threads, std::optional<int64_t> rebuild_after)
    : index_(index),
      build_threads_(build_threads),
      builds_unasked_(rebuild_after != 0),
      staleness_(rebuild_after) {
  Look();
  thread_ = std::thread([this] { Run(); });
}

std::shared_ptr<const Snapshot> Rebuilder::Ready() const {
  try {
    return index_.snapshot();
  } catch (const StateError&) {
    const std::shared_ptr<const StoreView> view = index_.directory().View();
    if (!HasRows(*view)) throw StateError("the index is empty: write ratings, events or documents");
    const BuildStatus builds = status();
    if (builds.error) throw StateError("no model yet, as the build failed: {}", *builds.error);
    throw StateError("no model yet: {}", builds_unasked_ || builds.running
                                             ? "one is on its way, so try again shortly"
                                             : "build one with rankfold build or POST /v1/build");
  }
}

BuildStatus Rebuilder::RequestBuild(bool wait) {
  if (!HasRows(*index_.directory().View())) {
    throw StateError("the index is empty: write ratings, events or documents first");
  }
  std::unique_lock lock(mutex_);
  const int64_t awaited = status_.builds + status_.failures + (status_.running ? 2 : 1);
  requested_ = true;
  changed_.notify_all();
  const auto is_done = [&] { return status_.builds + status_.failures >= awaited; };
  if (wait) changed_.wait(lock, [&] { return stopping_ || is_done(); });
  if (stopping_ && !is_done()) throw BusyError("the server is stopping, and built no model");
  if (wait && status_.error) {
    throw HttpError(409, "build_failed", "the build failed: {}", *status_.error);
  }
  lock.unlock();
  return status();
}

BuildStatus Rebuilder::status() const {
  const std::lock_guard lock(mutex_);
  BuildStatus now = status_;
  now.running = now.running || requested_;
  return now;
}

IndexWatch Rebuilder::watch() const {
  const std::lock_guard lock(mutex_);
  return watch_;
}

void Rebuilder::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Rebuilder::Run() {
  while (true) {
    TryToLook();
    const bool due = IsDue();
    std::unique_lock lock(mutex_);
    if (!due) changed_.wait_for(lock, kLookInterval, [&] { return stopping_ || requested_; });
    if (stopping_) return;
    if (!std::exchange(requested_, false) && !due) continue;
    status_.running = true;
    lock.unlock();
    Build();
  }
}

void Rebuilder::Look() {
  const std::shared_ptr<const StoreView> view = index_.directory().View();
  IndexWatch now = watch();
  index_.Prepare();
  if (staleness_.Update(*view)) {
    spdlog::info("the current model is that of revision {}", view->model()->revision);
    now.model_time = WriteTimeOf(index_, *view->model());
  }
  const std::lock_guard lock(mutex_);
  watch_ = {true, view->revision(), staleness_.changes(), now.model_time};
}

void Rebuilder::TryToLook() {
  try {
    Look();
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(watch_.readable, false)) {
      spdlog::error("cannot read the index: {}", ToJson(std::string(error.what())));
    }
  }
}

bool Rebuilder::IsDue() const {
  if (!builds_unasked_ || Clock::now() < rest_until_ || !staleness_.IsDue()) return false;
  try {
    return !IsAnotherBuilding(index_);
  } catch (const std::exception&) {
    return true;  // the build meets the same fault, and reports it
  }
}

void Rebuilder::Build() {
  spdlog::info("building a model");
  const Clock::time_point start = Clock::now();
  std::optional<std::string> failure;
  try {
    ChildBuild child(index_.directory().root(), build_threads_);
    for (Clock::time_point next_look = start; !child.HasSucceeded();) {
      if (!Pause(5ms)) return;
      if (Clock::now() < next_look) continue;
      TryToLook();
      next_look = Clock::now() + kLookInterval;
    }
  } catch (const std::exception& error) {
    failure = error.what();
  }
  const Clock::duration took = Clock::now() - start;
  backoff_ = failure ? std::clamp(2 * backoff_, 2s, kLongestBackoff) : 0s;
  rest_until_ = Clock::now() + kRestFactor * took + backoff_;
  if (failure) {
    spdlog::error("the build failed, and nothing was changed: {}", ToJson(*failure));
  } else {
    spdlog::info("built a model in {:.2f} s", std::chrono::duration<double>(took).count());
  }
  TryToLook();
  const std::lock_guard lock(mutex_);
  ++(failure ? status_.failures : status_.builds);
  status_.error = failure;
  status_.running = false;
  changed_.notify_all();
}

bool Rebuilder::Pause(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return !changed_.wait_for(lock, time, [&] { return stopping_; });
}

}  // namespace rankfold
