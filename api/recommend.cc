#include "api/recommend.h"

#include <algorithm>
#include <cmath>

#include "api/listing.h"
#include "engine/linalg/kernels.h"
#include "storage/formats/lists.h"

namespace rankfold {
namespace {

// As for a history of items that no other user shares.
bool IsOnlyNoise(const Query& query, const Space& items) {
  const auto is_noise = [&](float score) { return std::abs(score) <= query.noise; };
  return is_noise(std::sqrt(Dot(query.dense, query.dense)) * items.fitted().factors.longest) &&
         query.offset == 0 && std::ranges::all_of(query.bonus.values, is_noise);
}

}  // namespace

Question AskForPopularItems(const Snapshot& snapshot, History seen) {
  const Space& items = snapshot.live().space(Axis::kColumns);
  const std::span<const float> fitted = items.fitted().popularity.Read();
  // A fresh one would cost more in page faults than the whole query.
  thread_local std::vector<float> popularity;
  popularity.assign(fitted.begin(), fitted.end());
  popularity.resize(items.size());
  for (const Folded* layer : items.layers()) {
    const std::span<const Position> positions = layer->placed.members.Read();
    const std::span<const float> newer = layer->placements.popularity.Read();
    for (size_t slot = 0; slot < newer.size(); ++slot) popularity[positions[slot]] = newer[slot];
  }
  return {.answer = {.basis = Basis::kPopularity},
          .request = {.query = {.bonus = SparseVector::FromDense(popularity)},
                      .excluded = PositionsOf(seen)}};
}

Question AskForItems(const Snapshot& snapshot, std::vector<Cell> history) {
  if (history.empty()) return AskForPopularItems(snapshot, {});
  const Folder& folder = snapshot.live().folder();
  const Space& items = snapshot.live().space(Axis::kColumns);
  Question question{
      .request = {.query = folder.Ask(items, history), .excluded = PositionsOf(history)},
      .unit = snapshot.model().spectral.unit};
  question.sources = question.request.excluded;
  if (HasUsers(snapshot.kind()) && IsOnlyNoise(question.request.query, items)) {
    return AskForPopularItems(snapshot, history);
  }
  question.shares = [&folder, &items, row = std::move(history)](std::span<const Position> results) {
    return folder.ScoreShares(items, row, results);
  };
  return question;
}

void Recommend(const Snapshot& snapshot, const RecommendOptions& options, const Context& context,
               const AnswerSink& sink) {
  CheckOptions(options);
  if (snapshot.kind() == Kind::kText) {
    throw UsageError("this index holds text: use search, or similar for a document");
  }
  const bool one = options.profile.user || options.profile.HasTastes();
  const bool listed = !options.users.empty() || options.user_list;
  if (int{one} + int{listed} + int{options.all} > 1) {
    throw UsageError("give a user or tastes, or --users, or --all, but not two of them");
  }
  std::vector<std::string> users;
  std::vector<Position> rows;
  Profile profile;
  if (options.user_list) {
    for (size_t i = 0; i < options.user_list->size(); ++i)
      users.emplace_back((*options.user_list)[i]);
  } else if (listed) {
    users = ReadIds(options.users, Axis::kRows, context);
  } else if (options.all) {
    rows = snapshot.Positions(Axis::kRows);
  } else {
    users = {options.profile.user.value_or("")};
    profile = ReadProfile(snapshot, options.profile, context);
  }

  const auto history_of = [&](size_t index) {
    if (options.all) return snapshot.ReadHistory(rows[index]);
    if (listed) return ReadProfile(snapshot, {.user = users[index]}, context).history;
    return std::move(profile.history);
  };
  const auto ask = [&](size_t index) {
    Question question = AskForItems(snapshot, history_of(index));
    question.answer.query =
        options.all ? snapshot.live().names(Axis::kRows).Id(rows[index]) : users[index];
    if (!profile.ignored.empty()) question.answer.ignored = profile.ignored;
    if (options.include_seen) question.request.excluded.clear();
    return question;
  };
  AnswerQuestions(snapshot, {Axis::kColumns, Measure::kFactors, users.size() + rows.size(), ask},
                  options.list, context, sink);
}

}  // namespace rankfold
