#include "engine/model/blend/slice.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/linalg/distributed.h"
#include "engine/model/weighting.h"

namespace rankfold::blend {
namespace {

std::vector<bool> ChooseProbes(const Dataset& dataset, const std::vector<size_t>& users,
                               Random& random, const Team& team) {
  struct Candidate {
    Time latest = kNoTime;
    size_t user = 0;
  };
  const Shares shares = Shares::Counted(team, dataset.matrix.rows());
  const std::vector<uint64_t>& offsets = dataset.matrix.offsets;
  std::vector<Candidate> candidates;
  for (const size_t user : users) {
    if (offsets[user + 1] - offsets[user] < 2) continue;
    const Time* times = dataset.times.data();
    candidates.push_back({dataset.times.empty()
                              ? kNoTime
                              : *std::max_element(times + offsets[user], times + offsets[user + 1]),
                          shares.first() + user});
  }
  candidates = team.Join(std::move(candidates));
  random.Shuffle(std::span(candidates));
  std::ranges::stable_sort(candidates, std::greater<>(), &Candidate::latest);
  candidates.resize(std::min(candidates.size(), Slice::kMostProbes));
  std::vector<bool> chosen(dataset.matrix.rows());
  for (const Candidate& candidate : candidates) {
    if (shares.Owns(candidate.user)) chosen[candidate.user - shares.first()] = true;
  }
  return chosen;
}

// Takes the held-out cells from `history`, and returns them. Draws once for each cell but one.
std::vector<Cell> HoldOut(std::vector<Cell>& history, size_t fold, Random& random) {
  constexpr size_t kMostHeld = 40;
  random.Shuffle(std::span(history));
  std::ranges::stable_sort(history, {}, &Cell::time);
  const size_t count = std::clamp<size_t>((history.size() + 2) / 5, 1, kMostHeld);
  std::vector<Cell> held;
  if (history.size() > (fold + 1) * count) {
    const auto last = history.end() - static_cast<ptrdiff_t>(fold * count);
    const auto first = last - static_cast<ptrdiff_t>(count);
    held.assign(first, last);
    history.erase(first, history.back().time == kNoTime ? last : history.end());
  }
  std::ranges::sort(history, {}, &Cell::position);
  return held;
}

// People want what they will rate highly: the top two fifths of the ratings, and their ties.
double LeastRelevantValue(const Dataset& dataset, Random& random, const Team& team) {
  const std::vector<double>& values = dataset.matrix.values;
  if (dataset.kind != Kind::kRatings) return 0;
  std::vector<double> sample(10'000);
  const Shares entries = Shares::Counted(team, values.size());
  for (double& value : sample) {
    const size_t entry = random.Below(entries.total());
    if (entries.Owns(entry)) value = values[entry - entries.first()];
  }
  team.Sum(sample);
  std::ranges::sort(sample);
  const double least = sample[sample.size() * 3 / 5];
  const auto above_lowest = std::ranges::upper_bound(sample, sample.front());
  return above_lowest == sample.end() ? least : std::max(least, *above_lowest);
}

}  // namespace

double Slice::FractionToSample(const Dataset& dataset, const Team& team) {
  const double enough = std::max(3e6, 40 * static_cast<double>(dataset.matrix.columns));
  return std::min(1.0, enough / static_cast<double>(dataset.Entries(team)));
}

Slice Slice::Cut(const Dataset& dataset, uint64_t seed, size_t fold, const Team& team) {
  Random random(seed);
  Slice slice{.rest = {.kind = dataset.kind, .matrix = {.columns = dataset.matrix.columns}}};
  const double sampled = FractionToSample(dataset, team);
  Random own = OwnDraws(random, dataset.matrix.rows(), team);
  std::vector<size_t> users;
  for (size_t user = 0; user < dataset.matrix.rows(); ++user) {
    if (own.Uniform() < sampled) users.push_back(user);
  }
  const std::vector<bool> is_probe = ChooseProbes(dataset, users, random, team);
  const double least_relevant = LeastRelevantValue(dataset, random, team);
  size_t draws = 0;
  for (const size_t user : users) draws += is_probe[user] ? dataset.matrix.Row(user).size() - 1 : 0;
  own = OwnDraws(random, draws, team);

  std::vector<Cell> history;
  for (const size_t user : users) {
    ReadHistory(dataset, user, history);
    if (is_probe[user]) {
      std::vector<Position> relevant;
      for (const Cell& cell : HoldOut(history, fold, own)) {
        if (cell.value >= least_relevant) relevant.push_back(cell.position);
      }
      std::ranges::sort(relevant);
      if (!relevant.empty()) slice.probes.push_back({history, std::move(relevant)});
    }
    for (const Cell& cell : history) {
      slice.rest.matrix.Add(cell.position, cell.value);
      if (!dataset.times.empty()) slice.rest.times.push_back(cell.time);
    }
    slice.rest.matrix.EndRow();
  }
  return slice;
}

bool Slice::CanTune(const Team& team) const {
  size_t relevant = 0;
  for (const Probe& probe : probes) relevant += probe.relevant.size();
  return team.Total(probes.size()) >= 50 && team.Total(relevant) >= 300;
}

}  // namespace rankfold::blend
