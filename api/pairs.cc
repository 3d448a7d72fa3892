#include "api/pairs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/listing.h"

namespace rankfold {

void ForEachUser(const Snapshot& snapshot, const Strings& users, const Strings& items,
                 const Context& context, const std::function<void(const UserPairs&)>& visit) {
  if (users.size() != items.size()) {
    throw InputError("there are {} users and {} items, which must pair up", users.size(),
                     items.size());
  }
  std::vector<size_t> order(users.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t pair) { return users[pair]; });
  std::vector<size_t> starts;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || users[order[i]] != users[order[i - 1]]) starts.push_back(i);
  }
  starts.push_back(order.size());

  context.LimitBlasThreads();
  context.ParallelFor(starts.size() - 1, 16, [&](size_t begin, size_t end, int /*thread*/) {
    for (size_t group = begin; group < end; ++group) {
      UserPairs own{.pairs =
                        std::span(order).subspan(starts[group], starts[group + 1] - starts[group])};
      if (const auto row = snapshot.Find(Axis::kRows, users[own.pairs[0]])) {
        own.history = snapshot.ReadHistory(*row);
      }
      for (const size_t pair : own.pairs) own.items.push_back(items[pair]);
      visit(own);
    }
  });
}

std::vector<double> ScorePairs(const Snapshot& snapshot, const Strings& users, const Strings& items,
                               const Context& context) {
  const Space& space = snapshot.live().space(Axis::kColumns);
  std::vector<double> scores(users.size(), NAN);
  ForEachUser(snapshot, users, items, context, [&](const UserPairs& own) {
    const Question question = AskForItems(snapshot, own.history);
    for (size_t i = 0; i < own.pairs.size(); ++i) {
      if (const std::optional<Position> item = snapshot.FindPlaced(own.items[i])) {
        scores[own.pairs[i]] =
            question.unit * Score(space, Measure::kFactors, question.request, *item);
      }
    }
  });
  return scores;
}

}  // namespace rankfold
