#include "engine/model/data_summary.h"

#include <algorithm>

#include "engine/base/team.h"

namespace rankfold {
namespace {

// Where a rating is, in the whole team's matrix.
struct Slip {
  double value = 0;
  size_t row = 0;
  uint32_t column = 0;
};

// A slip, such as 50 for 5.0, is rare, and farther from the middle nine tenths of the ratings than
// those are wide.
void LeaveSlipsOffTheScale(const Dataset& dataset, const std::vector<double>& sorted_sample,
                           DataSummary& data, const Context& context) {
  constexpr size_t kFewestToJudge = 40;
  const Team& team = *context.team;
  const SparseMatrix<double>& matrix = dataset.matrix;
  const size_t tail = sorted_sample.size() / 20;
  const double low = sorted_sample[tail];
  const double high = sorted_sample[sorted_sample.size() - 1 - tail];
  if (sorted_sample.size() < kFewestToJudge || low == high) return;

  const size_t first_row = Shares::Counted(team, matrix.rows()).first();
  double lowest = low;
  double highest = high;
  size_t slips = 0;
  std::vector<Slip> examples;
  for (size_t e = 0; e < matrix.values.size(); ++e) {
    const double value = matrix.values[e];
    if (low - value <= high - low && value - high <= high - low) {
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    } else if (slips++ == 0) {
      const size_t row = std::ranges::upper_bound(matrix.offsets, e) - matrix.offsets.begin() - 1;
      examples.push_back({value, first_row + row, matrix.indices[e]});
    }
  }
  slips = team.Total(slips);
  if (slips == 0 || slips > 2 + data.entries / 500) return;
  data.lowest = team.Least(lowest);
  data.highest = team.Greatest(highest);
  const Slip example = team.Join(examples)[0];
  if (!team.leads()) return;
  context.Notice(fmt::format(
      "the ratings run from {} to {}, but for {} far off that scale, such as {} from user {} for "
      "item {}",
      data.lowest, data.highest, slips, example.value, dataset.rows.ids[example.row],
      dataset.columns.ids[example.column]));
}

}  // namespace

DataSummary SummarizeData(const Dataset& dataset, const Context& context) {
  constexpr size_t kSample = 10'000;
  const Team& team = *context.team;
  const std::vector<double>& values = dataset.matrix.values;
  const Shares entries = Shares::Counted(team, values.size());
  std::vector<double> sample;
  for (size_t e = 0; e < entries.total(); e += 1 + entries.total() / kSample) {
    if (entries.Owns(e)) sample.push_back(values[e - entries.first()]);
  }
  sample = team.Join(std::move(sample));
  std::ranges::sort(sample);
  double lowest = sample[0];
  double highest = sample[0];
  for (const double value : values) {
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  DataSummary data{.entries = entries.total(),
                   .lowest = team.Least(lowest),
                   .highest = team.Greatest(highest),
                   .mean = dataset.MeanValue(team),
                   .typical = sample[sample.size() / 2],
                   .latest = dataset.LatestTime(team)};
  if (dataset.kind == Kind::kRatings) LeaveSlipsOffTheScale(dataset, sample, data, context);
  return data;
}

}  // namespace rankfold
