// What long work needs from its caller: threads, somewhere to report, a way to be stopped, and the
// other processes that share the work.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace rankfold {

// The number of processors that this process may use.
int AvailableThreads();

class Team;
// The team of this process alone; see team.h.
const Team& Alone();

struct Context {
  int threads = AvailableThreads();
  // The callbacks may be empty. They are called only on the thread that started the work.
  std::function<void(std::string_view stage, double fraction)> on_progress;
  std::function<void(const std::string& message)> on_notice;
  std::function<bool()> is_cancelled;
  // Never null. In a larger team, a dataset or sparse matrix stands for this process's rows of it.
  const Team* team = &Alone();

  // Reports that `fraction` of `stage` is done. Throws Cancelled if the caller asked to stop.
  void Progress(std::string_view stage, double fraction) const;
  void CheckCancelled() const;
  // Tells the user of a choice made for them, such as a lowered rank.
  void Notice(const std::string& message) const;

  // Calls body(begin, end, thread) on blocks of at most `block` that cover [0, count), handed to
  // whichever thread is free. `thread` is below `threads`. Rethrows the first exception, and checks
  // for cancelling between blocks. For sums that repeat exactly, make one block for each partial
  // sum.
  void ParallelFor(size_t count, size_t block,
                   const std::function<void(size_t begin, size_t end, int thread)>& body) const;

  // Limits the dense products that the calling thread starts from now on to `threads`.
  void LimitBlasThreads() const;
};

}  // namespace rankfold
