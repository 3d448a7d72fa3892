// Turns documents into rows of term counts, many at a time on all threads. Terms are numbered in
// the order of the documents, so the result does not depend on the threads.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "storage/axis_changes.h"
#include "storage/commit.h"

namespace rankfold {

class TermCounter {
 public:
  TermCounter(std::string language, AxisChanges& terms, Commit& commit, const Context& context);
  ~TermCounter();

  // Rows must rise.
  void Add(Number row, std::string_view title, std::string_view text);
  // Writes the last rows, and gives each new term, or every term, its commonest word as its title.
  void Finish(bool retitle_all);

 private:
  struct Worker;
  void CountWaiting();

  std::string language_;
  AxisChanges& terms_;
  Commit& commit_;
  const Context& context_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Number> rows_;  // that wait to be counted
  Strings texts_;             // the title and the text of each
  size_t waiting_bytes_ = 0;
};

}  // namespace rankfold
