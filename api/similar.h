// The nearest neighbours of an item, user, document, term, row or vector.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/answer.h"
#include "api/index.h"
#include "api/side.h"

namespace rankfold {

enum class Metric { kCosine, kDot };
constexpr std::array<std::string_view, 2> EnumNames(Metric /*unused*/) { return {"cosine", "dot"}; }

struct SimilarOptions {
  std::optional<std::string> item;
  std::optional<std::string> title;
  std::optional<std::string> user;
  std::optional<std::string> doc;
  std::optional<std::string> term;
  std::optional<std::string> row;
  std::optional<std::string> column;
  std::string vector;
  std::optional<std::vector<double>> vector_values;  // for a caller that has them in memory
  bool all = false;
  std::optional<SideName> of;
  std::optional<Metric> metric;
  ListOptions list;

  static void Fields(auto& self, auto&& visit) {
    visit(self.item, {.name = "item", .help = "items like this one", .value = "ITEM"});
    visit(self.title, {.name = "title",
                       .help = "items or documents like the one with this title",
                       .value = "TEXT"});
    visit(self.user, {.name = "user", .help = "users like this one", .value = "USER"});
    visit(self.doc, {.name = "doc", .help = "documents like this one", .value = "DOC"});
    visit(self.term, {.name = "term", .help = "terms used like this word", .value = "WORD"});
    visit(self.row, {.name = "row", .help = "rows like this one", .value = "ROW"});
    visit(self.column, {.name = "column", .help = "columns like this one", .value = "COLUMN"});
    visit(self.vector, {.name = "vector",
                        .help = "rows like the vector in this file, a number for each column",
                        .value = "FILE",
                        .local = true});
    visit(self.all, {.name = "all", .help = "answer for every one of a side", .local = true});
    visit(
        self.of,
        {.name = "of", .help = "the side for --all (default: items, docs or rows)", .local = true});
    visit(self.metric,
          {.name = "metric", .help = "how to compare (default: cosine; dot for a vector)"});
    ListOptions::Fields(self.list, visit);
  }
};

// Throws NotFoundError for an id that the index does not have.
void Similar(const Snapshot& snapshot, const SimilarOptions& options, const Context& context,
             const AnswerSink& sink);

}  // namespace rankfold
