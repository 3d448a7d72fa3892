#include "engine/model/blend/shortlist.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "engine/base/team.h"

namespace rankfold::blend {
namespace {

// Loops of a fixed length over this are vectorised.
using ListScores = std::array<float, Shortlist::kLength>;

ListScores MixList(std::span<const Shortlist::Term> terms, const Shortlist::Scores* multipliers,
                   size_t list) {
  ListScores mixed{};
  for (const Shortlist::Term& term : terms) {
    const float weight = term.weight;
    const float* scores = term.scores->Row(list).data();
    if (term.multipliers == nullptr) {
      for (size_t i = 0; i < mixed.size(); ++i) mixed[i] += weight * scores[i];
    } else {
      const float* own = term.multipliers->Row(list).data();
      for (size_t i = 0; i < mixed.size(); ++i) mixed[i] += weight * scores[i] * own[i];
    }
  }
  if (multipliers != nullptr) {
    const float* shared = multipliers->Row(list).data();
    for (size_t i = 0; i < mixed.size(); ++i) mixed[i] *= shared[i];
  }
  return mixed;
}

// Ties count against it.
size_t RankInList(const ListScores& scores, float score) {
  int not_below = 0;
  for (const float other : scores) not_below += other < score ? 0 : 1;
  return not_below - 1;
}

}  // namespace

Shortlist::Shortlist(const std::vector<Probe>& probes,
                     std::vector<std::vector<Position>> candidates, const Context& context)
    : probes_(probes), context_(context) {
  for (size_t probe = 0; probe < probes.size(); ++probe) {
    std::vector<Position>& items = candidates[probe];
    const auto others = std::stable_partition(items.begin(), items.end(), [&](Position item) {
      return std::ranges::binary_search(probes[probe].relevant, item);
    });
    const size_t hits = others - items.begin();
    if (hits > 0) lists_.push_back({probe, hits, std::move(items)});
  }
}

Shortlist::Scores Shortlist::Score(const Scorer& scorer) const {
  Scores scores(lists_.size(), kLength);
  context_.ParallelFor(lists_.size(), 32, [&](size_t begin, size_t end, int thread) {
    for (size_t i = begin; i < end; ++i) {
      const List& list = lists_[i];
      scorer(probes_[list.probe], list.items, scores.Row(i).first(list.items.size()), thread);
    }
  });
  return scores;
}

Shortlist::Scores Shortlist::Spread(std::span<const float> by_item) const {
  return Score([&](const Probe& /*probe*/, std::span<const Position> items, std::span<float> scores,
                   int /*thread*/) {
    for (size_t i = 0; i < items.size(); ++i) scores[i] = by_item[items[i]];
  });
}

std::vector<double> Shortlist::Measure(std::span<const Term> terms, const Scores* multipliers,
                                       Gain gain) const {
  std::vector<double> gains(probes_.size());
  context_.ParallelFor(lists_.size(), 256, [&](size_t begin, size_t end, int /*thread*/) {
    std::vector<size_t> ranks;
    for (size_t i = begin; i < end; ++i) {
      const List& list = lists_[i];
      ListScores mixed = MixList(terms, multipliers, i);
      std::ranges::fill(std::span(mixed).subspan(list.items.size()),
                        -std::numeric_limits<float>::infinity());
      ranks.resize(list.hits);
      for (size_t hit = 0; hit < list.hits; ++hit) ranks[hit] = RankInList(mixed, mixed[hit]);
      std::sort(ranks.begin(), ranks.end());
      gains[list.probe] = gain(ranks, probes_[list.probe].relevant.size());
    }
  });
  return context_.team->Join(std::move(gains));
}

}  // namespace rankfold::blend
