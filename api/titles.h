// Finds items, or documents, by what a person remembers of their titles.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/index.h"
#include "engine/base/fields.h"
#include "engine/model/placement.h"

namespace rankfold {

struct TitleOptions {
  std::string text;
  int64_t top = 10;

  static void Fields(auto& self, auto&& visit) {
    visit(self.text, {.name = "text", .help = "words of the title, or their starts"});
    visit(self.top, {.name = "top", .help = "how many results", .min = 1, .max = 1000});
  }
};

struct TitleMatch {
  std::string id;
  std::string title;

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, {.name = "id"});
    visit(self.title, {.name = "title"});
  }
};

struct TitleMatches {
  std::vector<TitleMatch> results;

  static void Fields(auto& self, auto&& visit) { visit(self.results, {.name = "results"}); }
};

// For a search box: an equal id and exact titles first, then the most popular. Lists only what is
// available.
TitleMatches FindTitles(const Snapshot& snapshot, const TitleOptions& options);

// The one item or document that `text` names, with a notice that says which. Throws InputError,
// with the choices, if there are several, and NotFoundError, with the nearest, if there is none.
Position ResolveTitle(const Snapshot& snapshot, Axis axis, const std::string& text,
                      const Context& context);

}  // namespace rankfold
