// What recommend, similar and search share: the options of a list, and the list itself.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/fields.h"

namespace rankfold {

struct ListOptions {
  int64_t top = 10;
  int64_t offset = 0;
  std::optional<double> min_score;
  bool explain = false;
  double diversity = 0;
  std::optional<std::vector<std::string>> only;  // given but empty, it allows nothing
  std::string only_file;
  std::vector<std::string> exclude;
  std::vector<std::string> tag;
  std::vector<std::string> any_tag;
  std::vector<std::string> exclude_tag;

  static void Fields(auto& self, auto&& visit) {
    visit(self.top,
          {.name = "top", .help = "how many results", .value = "N", .min = 1, .max = 2e9});
    visit(self.offset,
          {.name = "offset", .help = "results to skip first", .value = "N", .min = 0, .max = 2e9});
    visit(self.min_score,
          {.name = "min_score", .help = "leave out results that score less", .value = "X"});
    visit(self.explain, {.name = "explain", .help = "show what carries each result's score"});
    visit(self.diversity, {.name = "diversity",
                           .help = "trade score for results unlike those above them, from 0 to 1",
                           .value = "X",
                           .min = 0,
                           .max = 1});
    visit(self.only, {.name = "only", .help = "choose among these ids alone", .value = "ID"});
    visit(self.only_file, {.name = "only_file",
                           .help = "choose among the ids in this file alone",
                           .value = "FILE",
                           .local = true});
    visit(self.exclude, {.name = "exclude", .help = "leave out these ids", .value = "ID"});
    visit(self.tag, {.name = "tag", .help = "require all of these tags", .value = "TAG"});
    visit(self.any_tag, {.name = "any_tag", .help = "require one of these tags", .value = "TAG"});
    visit(self.exclude_tag,
          {.name = "exclude_tag", .help = "leave out what has any of these tags", .value = "TAG"});
  }
};

// What an answer rests on. Anything but kModel is a fallback.
enum class Basis { kModel, kContent, kPopularity, kAverage };
constexpr std::array<std::string_view, 4> EnumNames(Basis /*unused*/) {
  return {"model", "content", "popularity", "average"};
}

// The part of a score that is due to one history item or word. The last of an explanation has no
// id but `rest`, and holds all else, so that the shares add up to the score.
struct Share {
  std::optional<std::string> id;
  std::optional<std::string> title;
  std::optional<bool> rest;
  double share = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, {.name = "id"});
    visit(self.title, {.name = "title"});
    visit(self.rest, {.name = "rest"});
    visit(self.share, {.name = "share"});
  }
};

struct Hit {
  std::string id;
  double score = 0;
  std::optional<std::string> title;
  std::optional<std::string> snippet;
  std::optional<std::vector<Share>> explanation;

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, {.name = "id"});
    visit(self.score, {.name = "score"});
    visit(self.title, {.name = "title"});
    visit(self.snippet, {.name = "snippet"});
    visit(self.explanation, {.name = "explanation"});
  }
};

struct Answer {
  std::string query;                 // the id asked about or the text; empty for a visitor
  std::optional<std::string> title;  // of the item or document asked about
  Basis basis = Basis::kModel;
  std::vector<Hit> results;
  std::optional<std::vector<std::string>> ignored;  // ids in the query that the model cannot use
  std::optional<double> error_bound;                // on |A q - A_k q|, for --metric dot
  std::optional<std::string> reason;                // why there are no results

  static void Fields(auto& self, auto&& visit) {
    visit(self.query, {.name = "query"});
    visit(self.title, {.name = "title"});
    visit(self.basis, {.name = "basis"});
    visit(self.results, {.name = "results"});
    visit(self.ignored, {.name = "ignored"});
    visit(self.error_bound, {.name = "error_bound"});
    visit(self.reason, {.name = "reason"});
  }
};

// Gets the answers in the order of their queries, on the calling thread.
using AnswerSink = std::function<void(const Answer& answer)>;

}  // namespace rankfold
