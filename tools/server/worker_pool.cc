#include "tools/server/worker_pool.h"

#include <utility>

namespace rankfold {

void WorkerPool::Post(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    if (tasks_.size() >= idle_ && threads_.size() < max_threads_) {
      threads_.emplace_back([this] { Work(); });
    }
    tasks_.push_back(std::move(task));
  }
  wake_.notify_one();
}

void WorkerPool::Finish() {
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
    tasks_.clear();
  }
  wake_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void WorkerPool::Work() {
  while (true) {
    std::unique_lock lock(mutex_);
    ++idle_;
    wake_.wait(lock, [this] { return finishing_ || !tasks_.empty(); });
    --idle_;
    if (finishing_) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace rankfold
