// Turns documents into rows of term counts, many at a time on all threads. Terms are numbered in
// the order of the documents, so the result does not depend on the threads.
#pragma once

#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "engine/text/analyzer.h"
#include "storage/axis_changes.h"
#include "storage/commit.h"

namespace rankfold {

class TermCounter {
 public:
  // Leave `terms` alone until Finish returns.
  TermCounter(std::string language, AxisChanges& terms, Commit& commit, int threads);

  // Rows must rise.
  void Add(Number row, std::string_view title, std::string_view text);
  // Writes the last rows, and gives each new term, or every term, its commonest word as its title.
  void Finish(bool retitle_all);

 private:
  // Documents that one thread takes at a time.
  struct Block {
    std::vector<Number> rows;
    Strings texts;  // the title and the text of each
    Strings tokens;
    std::vector<size_t> token_ends;  // of each document
    std::vector<uint32_t> indices;   // of the tokens, in tokens_
    Strings packed;
  };
  // Blocks that are counted together, in the background while the next ones are added.
  using Wave = std::vector<Block>;
  // A term that a token gives, and the word of the token that gives it.
  struct Use {
    Number term;
    uint8_t word_offset;
    uint8_t word_size;
  };

  Analyzer& AnalyzerOf(int thread);
  void StartCounting();
  Wave Count(Wave wave);
  void AnalyzeNewTokens(const Context& context);
  void PackRows(Block& block) const;
  void Write(const Wave& wave);
  void TitleTerms(bool all);

  std::string language_;
  AxisChanges& terms_;
  Commit& commit_;
  std::vector<std::unique_ptr<Analyzer>> analyzers_;
  // Each token that was met is analyzed once. The next two lie beside it.
  IdTable tokens_;
  std::vector<uint64_t> counts_;
  std::vector<uint32_t> use_starts_ = {0};
  std::vector<Use> uses_;
  Strings used_terms_;  // beside uses_
  Wave waiting_;
  std::future<Wave> counting_;  // last, so that it ends before what it uses
};

}  // namespace rankfold
