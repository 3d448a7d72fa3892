// Each layer is scanned as the fitted placements are, for what can still enter the list.
#include <algorithm>
#include <utility>

#include "engine/query/scan.h"

namespace rankfold {
namespace {

// The bonuses of the members, by their slots.
SparseVector BonusOfMembers(const SparseVector& bonus, const PositionSet& set) {
  constexpr ptrdiff_t kCostOfSearch = 4;
  const std::span<const Position> members = set.members.Read();
  const auto first = std::ranges::lower_bound(bonus.indices, members.front());
  const auto end = std::ranges::upper_bound(bonus.indices, members.back());
  SparseVector own;
  const auto add = [&](uint32_t slot, float value) {
    own.indices.push_back(slot);
    own.values.push_back(value);
  };
  if (kCostOfSearch * std::ssize(members) < end - first) {
    for (size_t slot = 0; slot < members.size(); ++slot)
      add(slot, ValueAt(bonus.View(), members[slot]));
    return own;
  }
  for (auto index = first; index != end; ++index) {
    if (const auto slot = set.SlotOf(*index))
      add(*slot, bonus.values[index - bonus.indices.begin()]);
  }
  return own;
}

void KeepBestOf(std::vector<Scored>& list, size_t top, const LiveNames& names) {
  std::ranges::sort(list, [&](const Scored& left, const Scored& right) {
    if (left.score != right.score) return left.score > right.score;
    return names.IdPrecedes(left.position, right.position);
  });
  list.resize(std::min(list.size(), top));
}

bool Admits(const ScanRequest& request, Position position) {
  return !std::ranges::binary_search(request.excluded, position) && request.allows(position);
}

// No lower score can be in the list, going by the request's leads and what was found so far.
float FloorOf(const Space& space, Measure measure, const ScanRequest& request,
              const std::vector<Scored>& list) {
  if (request.top == 0) return request.min_score;
  std::vector<float> scores;
  for (const Position lead : request.leads) {
    if (Admits(request, lead)) scores.push_back(Score(space, measure, request, lead));
  }
  std::ranges::sort(scores, std::greater());
  const float least = list.size() == request.top ? list.back().score : request.min_score;
  return scores.size() < request.top ? least : std::max(least, scores[request.top - 1]);
}

// The layer that is read in the place of the fitted placements, or null.
const Folded* StandingAlone(const Space& space) {
  const auto found = std::ranges::find_if(space.layers(), &Folded::stands_alone);
  return found != space.layers().end() ? *found : nullptr;
}

void ScanLayer(const Space& space, const Folded& layer, const LiveNames& names, Measure measure,
               std::span<const ScanRequest> requests, const Context& context,
               std::span<std::vector<Scored>> lists) {
  const std::span<const Position> positions = layer.placed.members.Read();
  const Folded* alone = StandingAlone(space);
  std::vector<ScanRequest> own;
  for (const ScanRequest& request : requests) {
    const Query& query = request.query;
    own.push_back({.query = {query.dense, BonusOfMembers(query.bonus, layer.placed), query.offset,
                             query.noise},
                   .scale = request.scale,
                   .top = request.top,
                   .min_score = FloorOf(space, measure, request, lists[own.size()]),
                   .allows = [&](Position slot) {
                     const Folded* newest = space.LayerOf(positions[slot]);
                     return (newest != nullptr ? newest : alone) == &layer &&
                            Admits(request, positions[slot]);
                   }});
  }
  const auto precedes = [&](Position left, Position right) {
    return names.IdPrecedes(positions[left], positions[right]);
  };
  const auto found = ScanFitted(Space(layer.placements), precedes, measure, own, context);
  for (size_t q = 0; q < lists.size(); ++q) {
    for (const Scored& one : found[q]) lists[q].push_back({positions[one.position], one.score});
    if (!found[q].empty()) KeepBestOf(lists[q], requests[q].top, names);
  }
}

// What is new and has no placement can be reached only by a bonus.
void AddUnplaced(const Space& space, const LiveNames& names, Measure measure,
                 const ScanRequest& request, std::vector<Scored>& list) {
  const std::vector<Position>& indices = request.query.bonus.indices;
  const size_t before = list.size();
  for (auto position = std::ranges::lower_bound(indices, space.fitted().counts.size());
       position != indices.end(); ++position) {
    const float score = request.query.bonus.values[position - indices.begin()];
    const bool full = before > 0 && before == request.top;
    if (score + request.query.offset < (full ? list[before - 1].score : request.min_score))
      continue;
    if (space.IsFolded(*position) || !Admits(request, *position)) continue;
    list.push_back({*position, Score(space, measure, request, *position)});
  }
  if (list.size() > before) KeepBestOf(list, request.top, names);
}

}  // namespace

std::vector<std::vector<Scored>> Scan(const Space& space, const LiveNames& names, Measure measure,
                                      std::span<const ScanRequest> requests,
                                      const Context& context) {
  const auto precedes = [&](Position left, Position right) {
    return names.IdPrecedes(left, right);
  };
  std::vector<std::vector<Scored>> lists(requests.size());
  if (StandingAlone(space) == nullptr) {
    lists = ScanFitted(space, precedes, measure, requests, context);
  }
  for (const Folded* layer : space.layers()) {
    if (layer->placed.size() > 0)
      ScanLayer(space, *layer, names, measure, requests, context, lists);
  }
  for (size_t q = 0; q < requests.size(); ++q) {
    if (requests[q].query.dense.empty()) AddUnplaced(space, names, measure, requests[q], lists[q]);
  }
  return lists;
}

}  // namespace rankfold
