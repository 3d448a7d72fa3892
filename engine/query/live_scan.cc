// Each layer is scanned as the fitted placements are, for what can still enter the list.
#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/query/scan.h"
#include "engine/query/scan_kernels.h"

namespace rankfold {
namespace {

// The first place after `from` whose position is at least `wanted`; quick where that is near.
size_t SkipTo(std::span<const Position> positions, size_t from, Position wanted) {
  size_t step = 1;
  for (; from + step < positions.size() && positions[from + step] < wanted; step *= 2) from += step;
  const auto stretch = positions.subspan(from + 1, std::min(step, positions.size() - from) - 1);
  return from + 1 + (std::ranges::lower_bound(stretch, wanted) - stretch.begin());
}

// The bonuses of the members, by their slots.
SparseVector BonusOfMembers(const SparseVector& bonus, std::span<const Position> members) {
  constexpr size_t kRun = 256;
  const auto is_run = [](std::span<const Position> positions, size_t first) {
    return first + kRun <= positions.size() &&
           positions[first + kRun - 1] - positions[first] == kRun - 1;
  };
  SparseVector own;
  own.indices.resize(std::min(bonus.indices.size(), members.size()));
  own.values.resize(own.indices.size());
  size_t count = 0;
  for (size_t b = 0, slot = 0; b < bonus.indices.size() && slot < members.size();) {
    if (bonus.indices[b] < members[slot]) {
      b = SkipTo(bonus.indices, b, members[slot]);
    } else if (members[slot] < bonus.indices[b]) {
      slot = SkipTo(members, slot, bonus.indices[b]);
    } else if (is_run(bonus.indices, b) && is_run(members, slot)) {
      std::iota(&own.indices[count], &own.indices[count] + kRun, static_cast<uint32_t>(slot));
      std::copy_n(&bonus.values[b], kRun, &own.values[count]);
      for (size_t* place : {&b, &slot, &count}) *place += kRun;
    } else {
      own.indices[count] = slot++;
      own.values[count++] = bonus.values[b++];
    }
  }
  own.indices.resize(count);
  own.values.resize(count);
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
    own.push_back(
        {.query = {query.dense, BonusOfMembers(query.bonus, positions), query.offset, query.noise},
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
  const SparseVector& bonus = request.query.bonus;
  const size_t before = list.size();
  const float least = FloorOf(space, measure, request, list) - request.query.offset;
  const size_t first =
      std::ranges::lower_bound(bonus.indices, space.fitted().counts.size()) - bonus.indices.begin();
  for (size_t b = NextAtLeast(bonus.values, first, least); b < bonus.values.size();
       b = NextAtLeast(bonus.values, b + 1, least)) {
    const Position position = bonus.indices[b];
    if (space.IsFolded(position) || !Admits(request, position)) continue;
    list.push_back({position, Score(space, measure, request, position)});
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
