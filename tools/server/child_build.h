// `rankfold build` as a child process, so that a build which runs out of memory cannot end the
// serving. It yields the processor to queries.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace rankfold {

class ChildBuild {
 public:
  // Throws Error if it cannot start.
  ChildBuild(const std::string& index_path, int threads);
  ChildBuild(const ChildBuild&) = delete;
  ChildBuild& operator=(const ChildBuild&) = delete;
  // Stops a build that is still running.
  ~ChildBuild();

  // Does not wait. Throws Error, with the child's own message, if the build has failed.
  bool HasSucceeded();

 private:
  bool Reap();

  int messages_;  // the child's standard error
  pid_t process_ = 0;
  std::optional<int> status_;
};

}  // namespace rankfold
