#include "tools/cli/console.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "engine/base/team.h"
#include "tools/cli/cell_text.h"

namespace rankfold {
namespace {

std::atomic<bool> interrupted = false;

double SecondsNow() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string DurationText(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::max(seconds, 1.0));
  if (seconds < 5400) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

// Messages quote ids and paths, which may hold terminal escapes.
void LogLines(spdlog::level::level_enum level, std::string_view label, std::string_view message) {
  EraseProgress();
  std::string text(label);
  for (size_t end = 0; (end = message.find('\n')) != std::string_view::npos;) {
    text += PrintableText(message.substr(0, end)) + '\n';
    message.remove_prefix(end + 1);
  }
  spdlog::log(level, text + PrintableText(message));
}

class ProgressBar {
 public:
  void Show() { visible_ = true; }
  void Watch(const Team& team) { team_ = &team; }

  void Update(std::string_view stage, double fraction) {
    const double now = SecondsNow();
    if (stage != stage_) Finish();
    if (stage_.empty() || fraction < fraction_) {
      stage_ = stage;
      started_ = now;
      sent_before_ = team_->sent_bytes();
      first_fraction_ = fraction;
    }
    fraction_ = fraction;
    if (!visible_ || now < next_draw_) return;
    next_draw_ = now + 0.1;
    Draw(now - started_);
  }

  void Erase() {
    if (drawn_) std::fputs("\r\033[K", stderr);
    drawn_ = false;
  }

  void Finish() {
    if (!stage_.empty() && spdlog::should_log(spdlog::level::debug)) {
      std::string line = fmt::format("{}: {:.3f} s", stage_, SecondsNow() - started_);
      if (team_->size() > 1)
        line += fmt::format(", {} bytes sent", team_->sent_bytes() - sent_before_);
      LogLines(spdlog::level::debug, "", line);
    }
    stage_.clear();
  }

 private:
  void Draw(double elapsed) {
    constexpr int kWidth = 24;
    std::string line = fmt::format("  {}", DurationText(elapsed));
    if (fraction_ > 0) {
      const double done = std::min(fraction_, 1.0);
      line = fmt::format("  [{:<{}}] {:3.0f}%",
                         std::string(static_cast<size_t>(done * kWidth), '='), kWidth, 100 * done);
      if (elapsed > 0.5 && done > first_fraction_) {
        line +=
            fmt::format("  {} left", DurationText(elapsed * (1 - done) / (done - first_fraction_)));
      }
    }
    // A line that wraps could not be erased.
    winsize size{};
    const size_t columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
    const std::string stage = PrintableText(stage_);
    line = Shortened(stage, std::max(columns, line.size() + 12) - line.size() - 1) + line;
    std::fputs(fmt::format("\r{}\033[K", Shortened(line, columns - 1)).c_str(), stderr);
    drawn_ = true;
  }

  const Team* team_ = &Alone();
  uint64_t sent_before_ = 0;
  bool visible_ = false;
  bool drawn_ = false;
  std::string stage_;
  double started_ = 0;
  double first_fraction_ = 0;
  double fraction_ = 0;
  double next_draw_ = SecondsNow() + 0.25;  // quick work shows no bar
};

ProgressBar& TheBar() {
  static ProgressBar bar;
  return bar;
}

bool CanDrawBars() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

void StartConsole() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("rankfold"));
  spdlog::set_pattern("%v");

  // Without SA_RESTART, so that a blocked read or write returns and sees the request.
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A closed pipe and a file past its size limit are then errors of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

Context ConsoleContext(Verbosity verbosity, const Team& team) {
  TheBar().Watch(team);
  if (verbosity == Verbosity::kQuiet) spdlog::set_level(spdlog::level::err);
  if (verbosity == Verbosity::kVerbose) spdlog::set_level(spdlog::level::debug);
  if (verbosity != Verbosity::kQuiet && CanDrawBars()) TheBar().Show();
  return {
      .on_progress = [](std::string_view stage,
                        double fraction) { TheBar().Update(stage, fraction); },
      .on_notice =
          [](const std::string& message) { LogLines(spdlog::level::info, "note: ", message); },
      .is_cancelled = WasInterrupted,
      .team = &team,
  };
}

bool WasInterrupted() { return interrupted; }

void EraseProgress() { TheBar().Erase(); }

void FinishProgress() {
  TheBar().Finish();
  EraseProgress();
}

void LogError(std::string_view message) { LogLines(spdlog::level::err, "error: ", message); }

}  // namespace rankfold
