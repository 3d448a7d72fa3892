// Turns documents into rows of term counts, many at a time on all threads. Terms are numbered in
// the order of the documents, so the result does not depend on the threads.
#pragma once

#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/axis_changes.h"
#include "storage/commit.h"

namespace rankfold {

class TermCounter {
 public:
  // Leave `terms` alone until Finish returns.
  TermCounter(std::string language, AxisChanges& terms, Commit& commit, int threads);
  ~TermCounter();

  // Rows must rise.
  void Add(Number row, std::string_view title, std::string_view text);
  // Writes the last rows, and gives each new term, or every term, its commonest word as its title.
  void Finish(bool retitle_all);

 private:
  struct Worker;
  // Documents that are counted together, in the background while the next ones are added.
  struct Wave {
    std::vector<Number> rows;
    Strings texts;  // the title and the text of each
    size_t bytes = 0;
    std::vector<std::string> packed;
  };
  Wave Count(Wave wave);
  void Write(const Wave& wave);
  void TitleTerms(bool all);

  std::string language_;
  AxisChanges& terms_;
  Commit& commit_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Wave waiting_;
  std::future<Wave> counting_;  // last, so that it ends before what it uses
};

}  // namespace rankfold
