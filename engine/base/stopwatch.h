// Times the work that a result reports.
#pragma once

#include <chrono>

namespace rankfold {

// Starts when it is made.
class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace rankfold
