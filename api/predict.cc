#include "api/predict.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/snapshot.h"
#include "storage/formats/entries.h"

namespace rankfold {
namespace {

const Predictor& PredictorOf(const Snapshot& snapshot) {
  if (const Predictor* predictor = snapshot.live().predictor()) return *predictor;
  if (snapshot.kind() == Kind::kEvents || snapshot.kind() == Kind::kText) {
    throw UsageError("predict needs ratings, and this index holds {}: use {}",
                     NameOf(snapshot.kind()),
                     snapshot.kind() == Kind::kText ? "search" : "recommend --only ITEM");
  }
  throw UsageError("a model with --weighting {} cannot predict: build it without that option",
                   NameOf(snapshot.model().summary.weighting));
}

// Folds each user in once, however the pairs are ordered.
std::vector<PredictedRating> PredictPairs(const Snapshot& snapshot, const Strings& users,
                                          const Strings& items, const Context& context) {
  std::vector<size_t> order(users.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t pair) { return users[pair]; });
  std::vector<size_t> starts;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || users[order[i]] != users[order[i - 1]]) starts.push_back(i);
  }
  starts.push_back(order.size());

  std::vector<PredictedRating> predictions(order.size());
  context.ParallelFor(starts.size() - 1, 16, [&](size_t begin, size_t end, int /*thread*/) {
    for (size_t group = begin; group < end; ++group) {
      const auto pairs = std::span(order).subspan(starts[group], starts[group + 1] - starts[group]);
      const std::string user(users[pairs[0]]);
      std::vector<std::string_view> wanted;
      for (const size_t pair : pairs) wanted.push_back(items[pair]);
      std::vector<PredictedRating> of_user =
          PredictRatings(snapshot, ReadProfile(snapshot, {.user = user}, context).history, wanted);
      for (size_t i = 0; i < pairs.size(); ++i) {
        predictions[pairs[i]] = std::move(of_user[i]);
        predictions[pairs[i]].user = user;
      }
    }
  });
  return predictions;
}

}  // namespace

std::vector<PredictedRating> PredictRatings(const Snapshot& snapshot, History history,
                                            std::span<const std::string_view> items) {
  std::vector<std::optional<Position>> targets;
  for (const std::string_view item : items) targets.push_back(snapshot.FindPlaced(item));
  const std::vector<Prediction> predictions =
      PredictorOf(snapshot).Predict(snapshot.live().space(Axis::kColumns), history, targets);
  std::vector<PredictedRating> ratings;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!std::isfinite(predictions[i].rating)) {
      throw InputError("the query's values are too large to score");
    }
    ratings.push_back({.item = std::string(items[i]),
                       .rating = predictions[i].rating,
                       .stddev = predictions[i].stddev,
                       .basis = targets[i] && !history.empty() ? Basis::kModel : Basis::kAverage});
  }
  return ratings;
}

void Predict(const Snapshot& snapshot, const PredictOptions& options, const Context& context,
             const std::function<void(const PredictedRating&)>& sink) {
  PredictorOf(snapshot);
  context.LimitBlasThreads();
  if (options.pairs.empty()) {
    if (!options.item) throw UsageError("give --item, or a file of users and items as --pairs");
    const Profile profile = ReadProfile(snapshot, options.profile, context);
    const std::string_view item = *options.item;
    PredictedRating rating = PredictRatings(snapshot, profile.history, {&item, 1})[0];
    rating.user = options.profile.user.value_or("");
    if (!profile.ignored.empty()) rating.ignored = profile.ignored;
    return sink(rating);
  }
  if (options.item || options.profile.user || options.profile.HasTastes()) {
    throw UsageError("--pairs names the users and items itself, so give it alone");
  }

  constexpr size_t kPairsAtOnce = 1 << 20;
  Strings users;
  Strings items;
  const auto flush = [&] {
    for (const PredictedRating& rating : PredictPairs(snapshot, users, items, context))
      sink(rating);
    users.Clear();
    items.Clear();
  };
  ReadPairs(options.pairs, {}, context, [&](const EntryBatch& batch) {
    for (size_t i = 0; i < batch.size(); ++i) {
      users.Add(batch.rows[i]);
      items.Add(batch.columns[i]);
    }
    if (users.size() >= kPairsAtOnce) flush();
  });
  flush();
}

}  // namespace rankfold
