#include "engine/model/data_summary.h"

#include <algorithm>

namespace rankfold {
namespace {

// A slip, such as 50 for 5.0, is rare, and farther from the middle nine tenths of the ratings than
// those are wide.
void LeaveSlipsOffTheScale(const Dataset& dataset, const std::vector<double>& sorted_sample,
                           DataSummary& data, const Context& context) {
  constexpr size_t kFewestToJudge = 40;
  const SparseMatrix<double>& matrix = dataset.matrix;
  const size_t tail = sorted_sample.size() / 20;
  const double low = sorted_sample[tail];
  const double high = sorted_sample[sorted_sample.size() - 1 - tail];
  if (sorted_sample.size() < kFewestToJudge || low == high) return;

  double lowest = low;
  double highest = high;
  size_t slips = 0;
  size_t example = 0;
  for (size_t e = 0; e < matrix.values.size(); ++e) {
    const double value = matrix.values[e];
    if (low - value > high - low || value - high > high - low) {
      if (slips++ == 0) example = e;
    } else {
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
  }
  if (slips == 0 || slips > 2 + matrix.values.size() / 500) return;
  data.lowest = lowest;
  data.highest = highest;
  const size_t row = std::ranges::upper_bound(matrix.offsets, example) - matrix.offsets.begin() - 1;
  context.Notice(fmt::format(
      "the ratings run from {} to {}, but for {} far off that scale, such as {} from user {} for "
      "item {}",
      lowest, highest, slips, matrix.values[example], dataset.rows.ids[row],
      dataset.columns.ids[matrix.indices[example]]));
}

}  // namespace

DataSummary SummarizeData(const Dataset& dataset, const Context& context) {
  constexpr size_t kSample = 10'000;
  const std::vector<double>& values = dataset.matrix.values;
  std::vector<double> sample;
  for (size_t e = 0; e < values.size(); e += 1 + values.size() / kSample) {
    sample.push_back(values[e]);
  }
  std::ranges::sort(sample);
  const auto [lowest, highest] = std::ranges::minmax(values);
  DataSummary data{.entries = values.size(),
                   .lowest = lowest,
                   .highest = highest,
                   .mean = dataset.MeanValue(),
                   .typical = sample[sample.size() / 2],
                   .latest = dataset.times.empty() ? kNoTime : std::ranges::max(dataset.times)};
  if (dataset.kind == Kind::kRatings) LeaveSlipsOffTheScale(dataset, sample, data, context);
  return data;
}

}  // namespace rankfold
