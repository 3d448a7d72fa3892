// Work that follows writes, on a thread of its own that starts with the first request.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "engine/base/context.h"

namespace rankfold {

// Safe to share between threads.
class Chore {
 public:
  // `work` must not throw.
  explicit Chore(std::function<void(const Context&)> work) : work_(std::move(work)) {}
  ~Chore() { Finish(); }

  // Requests that come close together share one run, and runs take at most a fifth of the time.
  void Request();
  // For a caller that is about to do the work itself.
  void Withdraw();
  // The last call. Does what was requested at once, and cancels it if it takes over 10 s.
  void Finish();

 private:
  using Clock = std::chrono::steady_clock;
  void Run();

  std::function<void(const Context&)> work_;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  bool requested_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace rankfold
