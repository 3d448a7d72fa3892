// Standard error and signals: the log, the progress bar and Ctrl-C.
#pragma once

#include <string_view>

#include "engine/base/context.h"

namespace rankfold {

enum class Verbosity { kQuiet, kNormal, kVerbose };

// Sends spdlog's default logger to standard error, and makes the first SIGINT or SIGTERM a request
// to stop. A second one ends the process at once.
void StartConsole();

// Logs notices, draws progress if standard error is a terminal, and is cancelled by a signal.
Context ConsoleContext(Verbosity verbosity, const Team& team);

bool WasInterrupted();

// Call before anything else is written to the terminal.
void EraseProgress();

// Logs how long the last stage took, if verbose.
void FinishProgress();

void LogError(std::string_view message);

}  // namespace rankfold
