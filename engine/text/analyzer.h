// Turns text into terms: Unicode words, case-folded, without accents or stop words, and stemmed.
// Codes such as C++ and ERR-1042 are also kept whole.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "engine/base/strings.h"

namespace rankfold {

// For one thread at a time. It remembers the words that it has stemmed, so keep one for many texts.
class Analyzer {
 public:
  // A language of the Snowball stemmers, or "none". Throws UsageError, with the list, for another.
  explicit Analyzer(std::string_view language);
  ~Analyzer();

  // `word` is the part of the text that gave the term.
  using TermVisitor = std::function<void(std::string_view term, std::string_view word)>;

  // Calls back for each occurrence, in order.
  void ForEachTerm(std::string_view text, const TermVisitor& visit);

  // The same in two steps, for a caller that remembers tokens itself: a token's terms depend on
  // nothing around it.
  void AppendTokens(std::string_view text, Strings& tokens);
  void ForEachTermOfToken(std::string_view token, const TermVisitor& visit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The calling thread's own analyzer for a language.
Analyzer& ThreadAnalyzer(const std::string& language);

// The text without case, accents or compatibility forms, for comparing what people type.
std::string FoldText(std::string_view text);

}  // namespace rankfold
