// Threads for work that may wait or take long. They are started as they are needed.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace rankfold {

class WorkerPool {
 public:
  explicit WorkerPool(size_t max_threads) : max_threads_(max_threads) {}
  ~WorkerPool() { Finish(); }

  // `task` must not throw.
  void Post(std::function<void()> task);
  // Waits for the tasks that have begun, and drops the others. Nothing may be posted after it.
  void Finish();

 private:
  void Work();

  const size_t max_threads_;
  std::mutex mutex_;  // guards the rest
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool finishing_ = false;
};

}  // namespace rankfold
