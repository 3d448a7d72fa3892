// How good the index's answers are on data that the model has not seen, beside a baseline.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/index.h"
#include "engine/base/fields.h"
#include "storage/formats/batch.h"
#include "storage/formats/read_options.h"

namespace rankfold {

enum class Split { kTime, kRandom };
constexpr std::array<std::string_view, 2> EnumNames(Split /*unused*/) { return {"time", "random"}; }

struct EvaluateOptions {
  std::string test;
  const EntryBatch* test_rows = nullptr;  // for a caller that has them in memory
  std::string queries;
  std::string qrels;
  std::optional<Split> split;
  std::optional<double> liked;
  std::optional<int64_t> top;
  int64_t seed = 1;
  ReadOptions read;

  bool HasTestRows() const { return !test.empty() || test_rows != nullptr; }

  static void Fields(auto& self, auto&& visit) {
    const auto file = [&](auto& member, std::string_view name, std::string_view help) {
      visit(member, {.name = name, .help = help, .value = "FILE", .local = true});
    };
    file(self.test, "test", "held-out ratings or events");
    file(self.queries, "queries", "search queries: id, tab, text");
    file(self.qrels, "qrels", "which documents are relevant to each query");
    visit(self.split, {.name = "split",
                       .help = "hold out a fifth of the stored data (default: by time where there "
                               "are times)"});
    visit(self.liked, {.name = "liked",
                       .help = "only test rows with at least this value are relevant",
                       .value = "X"});
    visit(self.top, {.name = "top",
                     .help = "the length of the lists (default: 20; 1000 for search)",
                     .value = "N",
                     .min = 1,
                     .max = 2e9});
    visit(self.seed, {.name = "seed", .help = "for the random split", .value = "S", .min = 0});
    ReadOptions::Fields(self.read, visit);
  }
};

// Each is left out where it does not apply.
struct Quality {
  std::optional<double> recall;
  std::optional<double> ndcg;
  std::optional<double> ndcg_at_10;  // for search
  std::optional<double> precision;
  std::optional<double> map;
  std::optional<double> mrr;
  std::optional<double> coverage;
  std::optional<double> rmse;
  std::optional<double> mae;

  static void Fields(auto& self, auto&& visit) {
    visit(self.recall, {.name = "recall"});
    visit(self.ndcg, {.name = "ndcg"});
    visit(self.ndcg_at_10, {.name = "ndcg_at_10"});
    visit(self.precision, {.name = "precision"});
    visit(self.map, {.name = "map"});
    visit(self.mrr, {.name = "mrr"});
    visit(self.coverage, {.name = "coverage"});
    visit(self.rmse, {.name = "rmse"});
    visit(self.mae, {.name = "mae"});
  }
};

struct Evaluation {
  Quality model;
  Quality baseline;  // the popular items and the mean rating; for search, BM25 alone
  std::string baseline_name;
  int64_t top = 0;
  std::optional<Split> split;
  uint64_t test_rows = 0;
  uint64_t queries = 0;                   // users or queries that the list metrics average over
  std::optional<uint64_t> unknown_users;  // in the test rows alone, and left out of those metrics

  static void Fields(auto& self, auto&& visit) {
    visit(self.model, {.name = "model"});
    visit(self.baseline, {.name = "baseline"});
    visit(self.baseline_name, {.name = "baseline_name"});
    visit(self.top, {.name = "top"});
    visit(self.split, {.name = "split"});
    visit(self.test_rows, {.name = "test_rows"});
    visit(self.queries, {.name = "queries"});
    visit(self.unknown_users, {.name = "unknown_users"});
  }
};

// Scores the current model if the index holds none of the test rows. Otherwise fits one without
// them, in memory and with the current model's options. The index is never changed.
Evaluation Evaluate(const Index& index, const EvaluateOptions& options, const Context& context);

}  // namespace rankfold
