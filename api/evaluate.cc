#include "api/evaluate.h"

#include <absl/container/flat_hash_set.h>

#include <cmath>

#include "api/held_out.h"
#include "api/listing.h"
#include "api/predict.h"
#include "engine/analysis/metrics.h"
#include "storage/formats/lists.h"

namespace rankfold {
namespace {

using IdSet = absl::flat_hash_set<std::string>;

// The mean metrics of the questions' lists, where relevant[i] belongs to question i.
Quality MeasureLists(const Snapshot& snapshot, const Questions& questions,
                     const std::vector<IdSet>& relevant, int64_t top, const Context& context) {
  if (relevant.empty()) return {};
  const double weight = 1 / static_cast<double>(relevant.size());
  Quality quality;
  const auto add = [&](std::optional<double>& mean, double value) {
    mean = mean.value_or(0) + weight * value;
  };
  IdSet listed;
  auto wanted = relevant.begin();
  AnswerQuestions(snapshot, questions, {.top = top}, context, [&](const Answer& answer) {
    std::vector<size_t> ranks;
    for (size_t rank = 0; rank < answer.results.size(); ++rank) {
      listed.insert(answer.results[rank].id);
      if (wanted->contains(answer.results[rank].id)) ranks.push_back(rank);
    }
    const RankingMetrics metrics = MeasureRanking(ranks, wanted->size(), top);
    add(quality.recall, metrics.recall);
    add(quality.ndcg, metrics.ndcg);
    add(quality.precision, metrics.precision);
    add(quality.map, metrics.average_precision);
    add(quality.mrr, metrics.reciprocal_rank);
    if (snapshot.kind() == Kind::kText) {
      add(quality.ndcg_at_10, MeasureRanking(ranks, wanted->size(), 10).ndcg);
    }
    ++wanted;
  });
  double listable = 0;
  for (const Position position : snapshot.Positions(questions.axis)) {
    listable += snapshot.IsPlaced(questions.axis, position) &&
                snapshot.live().names(questions.axis).Available(position);
  }
  quality.coverage = static_cast<double>(listed.size()) / std::max(listable, 1.0);
  return quality;
}

void MeasureRatings(const HeldOut& held, const Context& context, Evaluation& evaluation) {
  struct Errors {
    double squares = 0;
    double sizes = 0;
    void Add(double error) {
      squares += error * error;
      sizes += std::abs(error);
    }
    void Report(double rows, Quality& quality) const {
      quality.rmse = std::sqrt(squares / rows);
      quality.mae = sizes / rows;
    }
  } model, mean;
  for (const auto& [user, rows] : held.by_user) {
    context.CheckCancelled();
    std::vector<std::string_view> items;
    for (const TestRow& row : rows) items.push_back(row.item);
    const std::vector<PredictedRating> predicted =
        PredictRatings(*held.snapshot, held.Training(user, rows), items);
    for (size_t i = 0; i < rows.size(); ++i) {
      model.Add(predicted[i].rating - rows[i].value);
      mean.Add(held.snapshot->model().data.mean - rows[i].value);
    }
  }
  model.Report(static_cast<double>(evaluation.test_rows), evaluation.model);
  mean.Report(static_cast<double>(evaluation.test_rows), evaluation.baseline);
}

Evaluation EvaluateUsers(const Index& index, const EvaluateOptions& options,
                         const Context& context) {
  if (!options.queries.empty() || !options.qrels.empty()) {
    throw UsageError("--queries and --qrels are for text: use --test or --split");
  }
  if (options.split && options.HasTestRows()) throw UsageError("give --test or --split, not both");
  const HeldOut held = HoldOut(index, options, context);
  if (held.by_user.empty())
    throw InputError("{}: has no test rows", options.test_rows ? "test" : options.test);
  const Snapshot& snapshot = *held.snapshot;
  const bool ratings = snapshot.kind() == Kind::kRatings;
  Evaluation evaluation{.baseline_name = ratings ? "popularity and the mean" : "popularity",
                        .top = options.top.value_or(20),
                        .split = held.split};

  std::vector<decltype(held.by_user)::const_pointer> users;
  std::vector<IdSet> relevant;
  uint64_t unknown = 0;
  for (const auto& tested : held.by_user) {
    evaluation.test_rows += tested.second.size();
    if (held.Training(tested.first, tested.second).empty()) {
      ++unknown;
      continue;
    }
    IdSet items;
    for (const TestRow& row : tested.second) {
      if (options.liked ? row.value >= *options.liked : ratings || row.value > 0)
        items.insert(row.item);
    }
    if (items.empty()) continue;
    users.push_back(&tested);
    relevant.push_back(std::move(items));
  }
  if (users.empty()) context.Notice("no known user has a relevant test row, so no list is scored");
  evaluation.queries = users.size();
  evaluation.unknown_users = unknown;
  const auto measure = [&](const auto& ask) {
    const auto ask_user = [&](size_t i) {
      return ask(snapshot, held.Training(users[i]->first, users[i]->second));
    };
    return MeasureLists(snapshot, {Axis::kColumns, Measure::kFactors, users.size(), ask_user},
                        relevant, evaluation.top, context);
  };
  evaluation.model = measure(AskForItems);
  evaluation.baseline = measure(AskForPopularItems);
  if (ratings && snapshot.live().predictor() != nullptr) MeasureRatings(held, context, evaluation);
  return evaluation;
}

Evaluation EvaluateSearch(const Index& index, const EvaluateOptions& options,
                          const Context& context) {
  if (options.queries.empty() || options.qrels.empty() || options.HasTestRows() || options.split) {
    throw UsageError("a text index is evaluated on --queries FILE and --qrels FILE");
  }
  std::map<std::string, std::string> texts;
  for (const QueryText& query : ReadQueries(options.queries, context)) texts[query.id] = query.text;
  Evaluation evaluation{.baseline_name = "BM25", .top = options.top.value_or(1000)};
  std::map<std::string, IdSet> judged;
  for (const Judgement& judgement : ReadJudgements(options.qrels, context)) {
    ++evaluation.test_rows;
    if (options.liked ? judgement.relevance >= *options.liked : judgement.relevance > 0) {
      judged[judgement.query].insert(judgement.document);
    }
  }
  std::vector<std::string> queries;
  std::vector<IdSet> relevant;
  size_t missing = 0;
  for (auto& [query, documents] : judged) {
    missing += texts.contains(query) ? 0 : 1;
    queries.push_back(texts[query]);
    relevant.push_back(std::move(documents));
  }
  if (missing == judged.size()) {
    throw InputError("{}: no query of {} has a relevant document here", options.qrels,
                     options.queries);
  }
  if (missing > 0) {
    context.Notice(
        fmt::format("{} judged queries are not in {}, and score 0", missing, options.queries));
  }
  evaluation.queries = queries.size();
  const std::shared_ptr<const Snapshot> snapshot = index.snapshot();
  const auto measure = [&](bool lexical_only) {
    const auto ask = [&](size_t i) {
      return AskForDocuments(*snapshot, queries[i], {.lexical_only = lexical_only});
    };
    return MeasureLists(*snapshot, {Axis::kRows, Measure::kSimilarity, queries.size(), ask},
                        relevant, evaluation.top, context);
  };
  evaluation.model = measure(false);
  evaluation.baseline = measure(true);
  return evaluation;
}

}  // namespace

Evaluation Evaluate(const Index& index, const EvaluateOptions& options, const Context& context) {
  CheckOptions(options);
  const Kind kind = index.directory().kind();
  if (kind == Kind::kMatrix) {
    throw UsageError(
        "a matrix has no answers to score: rankfold info gives the errors of its model");
  }
  return kind == Kind::kText ? EvaluateSearch(index, options, context)
                             : EvaluateUsers(index, options, context);
}

}  // namespace rankfold
