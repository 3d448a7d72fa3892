// Prints ranked lists, as recommend, similar and search give them.
#pragma once

#include "api/answer.h"
#include "tools/cli/command.h"

namespace rankfold {

struct AnswerLayout {
  bool is_batch = false;  // so that each list must say which query it answers
  size_t offset = 0;      // the ranks before the first one listed
  bool has_snippets = false;
  bool has_explanations = false;
};

// For CSV, writes the headings at once. `call` must outlive the sink.
AnswerSink AnswerPrinter(Call& call, const AnswerLayout& layout);

}  // namespace rankfold
