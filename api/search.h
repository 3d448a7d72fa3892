// The documents that a text is about.
#pragma once

#include <optional>
#include <string>

#include "api/answer.h"
#include "api/index.h"
#include "engine/base/strings.h"

namespace rankfold {

struct SearchOptions {
  std::optional<std::string> text;
  std::string queries;
  std::optional<Strings> text_list;  // for a caller that has them in memory
  bool snippets = false;
  ListOptions list;

  static void Fields(auto& self, auto&& visit) {
    visit(self.text, {.name = "text", .help = "what to search for", .value = "TEXT"});
    visit(self.queries, {.name = "queries",
                         .help = "search for each line of this file: id, tab, text",
                         .value = "FILE",
                         .local = true});
    visit(self.snippets,
          {.name = "snippets", .help = "show the passage of each document that matches best"});
    ListOptions::Fields(self.list, visit);
  }
};

// Documents that score 0 or less have nothing to do with the text, and are left out unless
// min_score says otherwise.
void Search(const Snapshot& snapshot, const SearchOptions& options, const Context& context,
            const AnswerSink& sink);

}  // namespace rankfold
