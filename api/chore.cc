#include "api/chore.h"

#include <algorithm>
#include <utility>

namespace rankfold {

void Chore::Finish() {
  if (!thread_.joinable()) return;
  deadline_ = Clock::now() + std::chrono::seconds(10);
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Chore::Request() {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([this] { Run(); });
  if (!std::exchange(requested_, true)) changed_.notify_all();
}

void Chore::Withdraw() {
  const std::lock_guard lock(mutex_);
  requested_ = false;
}

void Chore::Run() {
  constexpr std::chrono::milliseconds kGathering(200);
  constexpr int kRestFactor = 4;
  const Context context{.threads = 1,
                        .is_cancelled = [&] { return Clock::now() > deadline_.load(); }};
  Clock::time_point rested;
  std::unique_lock lock(mutex_);
  while (requested_ || !stopping_) {
    changed_.wait(lock, [&] { return requested_ || stopping_; });
    changed_.wait_until(lock, std::max(rested, Clock::now() + kGathering),
                        [&] { return stopping_; });
    if (!std::exchange(requested_, false)) continue;
    lock.unlock();
    const Clock::time_point start = Clock::now();
    work_(context);
    rested = Clock::now() + kRestFactor * (Clock::now() - start);
    lock.lock();
  }
}

}  // namespace rankfold
