#include "engine/model/blend/slice.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/linalg/random.h"
#include "engine/model/weighting.h"

namespace rankfold::blend {
namespace {

std::vector<bool> ChooseProbes(const Dataset& dataset, const std::vector<size_t>& users,
                               Random& random) {
  const std::vector<uint64_t>& offsets = dataset.matrix.offsets;
  std::vector<std::pair<Time, size_t>> candidates;
  for (const size_t user : users) {
    if (offsets[user + 1] - offsets[user] < 2) continue;
    const Time* times = dataset.times.data();
    candidates.emplace_back(
        dataset.times.empty() ? kNoTime
                              : *std::max_element(times + offsets[user], times + offsets[user + 1]),
        user);
  }
  random.Shuffle(std::span(candidates));
  std::ranges::stable_sort(candidates, std::greater<>(), &std::pair<Time, size_t>::first);
  candidates.resize(std::min(candidates.size(), Slice::kMostProbes));
  std::vector<bool> chosen(dataset.matrix.rows());
  for (const auto& candidate : candidates) chosen[candidate.second] = true;
  return chosen;
}

// Takes the held-out cells from `history`, and returns them.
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
double LeastRelevantValue(const Dataset& dataset, Random& random) {
  const std::vector<double>& values = dataset.matrix.values;
  if (dataset.kind != Kind::kRatings) return 0;
  std::vector<double> sample(10'000);
  for (double& value : sample) value = values[random.Below(values.size())];
  std::ranges::sort(sample);
  const double least = sample[sample.size() * 3 / 5];
  const auto above_lowest = std::ranges::upper_bound(sample, sample.front());
  return above_lowest == sample.end() ? least : std::max(least, *above_lowest);
}

}  // namespace

double Slice::FractionToSample(const Dataset& dataset) {
  const double enough = std::max(3e6, 40 * static_cast<double>(dataset.matrix.columns));
  return std::min(1.0, enough / static_cast<double>(dataset.matrix.values.size()));
}

Slice Slice::Cut(const Dataset& dataset, uint64_t seed, size_t fold) {
  Random random(seed);
  Slice slice{.rest = {.kind = dataset.kind, .matrix = {.columns = dataset.matrix.columns}}};
  const double sampled = FractionToSample(dataset);
  std::vector<size_t> users;
  for (size_t user = 0; user < dataset.matrix.rows(); ++user) {
    if (random.Uniform() < sampled) users.push_back(user);
  }
  const std::vector<bool> is_probe = ChooseProbes(dataset, users, random);
  const double least_relevant = LeastRelevantValue(dataset, random);

  std::vector<Cell> history;
  for (const size_t user : users) {
    ReadHistory(dataset, user, history);
    if (is_probe[user]) {
      std::vector<Position> relevant;
      for (const Cell& cell : HoldOut(history, fold, random)) {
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

bool Slice::CanTune() const {
  size_t relevant = 0;
  for (const Probe& probe : probes) relevant += probe.relevant.size();
  return probes.size() >= 50 && relevant >= 300;
}

}  // namespace rankfold::blend
