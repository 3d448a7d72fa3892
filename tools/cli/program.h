// Picks the command, sets its options, runs it, and turns a failure into a message and an exit
// code.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/base/context.h"

namespace rankfold {

struct Outcome {
  int status = 0;
  std::string message;  // to be logged, unless the status is 0
};

// Whether one of the two flags comes before any "--".
bool HasFlag(std::span<const std::string> words, std::string_view flag,
             std::string_view short_flag);

// `given` supplies the team and the default number of threads. Only process 0 logs notes.
Outcome RunProgram(std::span<const std::string> words, const Context& given = {});

}  // namespace rankfold
