#include "tools/server/child_build.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "engine/base/error.h"

namespace rankfold {

ChildBuild::ChildBuild(const std::string& index_path, int threads)
    : messages_(memfd_create("build messages", MFD_CLOEXEC)) {
  std::array<std::string, 6> words = {"rankfold", "build",
                                      index_path, "--same-options",
                                      "--quiet",  fmt::format("--threads={}", threads)};
  std::array<char*, words.size() + 1> arguments{};
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, messages_, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  // This link leads to the running binary even after an upgrade has replaced its file.
  const int error =
      posix_spawn(&process_, "/proc/self/exe", &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    close(messages_);
    throw Error("cannot start rankfold build: {}", std::strerror(error));
  }
  setpriority(PRIO_PROCESS, process_, getpriority(PRIO_PROCESS, 0) + 5);
  std::ofstream(fmt::format("/proc/{}/oom_score_adj", process_)) << 1000;
}

ChildBuild::~ChildBuild() {
  // Asked first, it removes its unfinished file.
  if (!Reap()) kill(process_, SIGTERM);
  for (int i = 0; i < 200 && !Reap(); ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  if (!status_) {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  close(messages_);
}

bool ChildBuild::Reap() {
  int status = 0;
  if (!status_ && waitpid(process_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

bool ChildBuild::HasSucceeded() {
  if (!Reap()) return false;
  if (*status_ == 0) return true;
  if (WIFSIGNALED(*status_)) {
    const int signal = WTERMSIG(*status_);
    throw Error("it was ended by signal {}{}", signal,
                signal == SIGKILL ? ", as happens when memory runs out" : "");
  }
  std::string message(2000, '\0');
  message.resize(std::max<ssize_t>(pread(messages_, message.data(), message.size(), 0), 0));
  throw Error("{}", std::string(absl::StripPrefix(absl::StripAsciiWhitespace(message), "error: ")));
}

}  // namespace rankfold
