#include "engine/base/context.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "engine/base/error.h"

namespace rankfold {

int AvailableThreads() {
  static const int threads = omp_get_max_threads();
  return threads;
}

void Context::Progress(std::string_view stage, double fraction) const {
  CheckCancelled();
  if (on_progress) on_progress(stage, fraction);
}

void Context::CheckCancelled() const {
  if (is_cancelled && is_cancelled()) throw Cancelled("interrupted");
}

void Context::Notice(const std::string& message) const {
  if (on_notice) on_notice(message);
}

void Context::ParallelFor(size_t count, size_t block,
                          const std::function<void(size_t, size_t, int)>& body) const {
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&](int thread) {
    try {
      for (size_t begin = next.fetch_add(block); begin < count; begin = next.fetch_add(block)) {
        if (thread == 0) CheckCancelled();
        body(begin, std::min(count, begin + block), thread);
      }
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  if (threads == 1 || count <= block) {
    work(0);
  } else {
#pragma omp parallel num_threads(threads)
    work(omp_get_thread_num());
  }
  if (failure) std::rethrow_exception(failure);
}

void Context::LimitBlasThreads() const { omp_set_num_threads(threads); }

}  // namespace rankfold
