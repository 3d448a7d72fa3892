#include "api/predict.h"

#include <cmath>

#include "api/pairs.h"
#include "api/snapshot.h"
#include "storage/formats/entries.h"

namespace rankfold {
namespace {

const Predictor& PredictorOf(const Snapshot& snapshot) {
  if (const Predictor* predictor = snapshot.live().predictor()) return *predictor;
  if (snapshot.kind() == Kind::kEvents || snapshot.kind() == Kind::kText) {
    throw UsageError(
        "predict needs ratings, and this index holds {}: use {}", NameOf(snapshot.kind()),
        snapshot.kind() == Kind::kText ? "search"
                                       : "recommend, which can choose among given items");
  }
  throw UsageError(
      "a model with the weighting {} cannot predict: run rankfold build without --weighting",
      NameOf(snapshot.model().summary.weighting));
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

std::vector<PredictedRating> PredictPairs(const Snapshot& snapshot, const Strings& users,
                                          const Strings& items, const Context& context) {
  PredictorOf(snapshot);
  std::vector<PredictedRating> predictions(users.size());
  ForEachUser(snapshot, users, items, context, [&](const UserPairs& own) {
    std::vector<PredictedRating> ratings = PredictRatings(snapshot, own.history, own.items);
    for (size_t i = 0; i < own.pairs.size(); ++i) {
      ratings[i].user = users[own.pairs[i]];
      predictions[own.pairs[i]] = std::move(ratings[i]);
    }
  });
  return predictions;
}

void Predict(const Snapshot& snapshot, const PredictOptions& options, const Context& context,
             const std::function<void(const PredictedRating&)>& sink) {
  PredictorOf(snapshot);
  context.LimitBlasThreads();
  if (options.pairs.empty()) {
    if (!options.item) throw UsageError("give the --item to predict for");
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
