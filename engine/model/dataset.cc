#include "engine/model/dataset.h"

#include "engine/base/team.h"

namespace rankfold {

size_t Dataset::Entries(const Team& team) const { return team.Total(matrix.values.size()); }

bool Dataset::HasTimes(const Team& team) const { return team.Total(times.size()) > 0; }

Time Dataset::LatestTime(const Team& team) const {
  return team.Greatest(times.empty() ? kNoTime : std::ranges::max(times));
}

std::vector<uint32_t> Dataset::ColumnCounts(const Team& team) const {
  std::vector<uint32_t> counts(matrix.columns);
  for (const uint32_t column : matrix.indices) ++counts[column];
  team.Sum(counts);
  return counts;
}

double Dataset::MeanValue(const Team& team) const {
  const std::vector<double> firsts =
      team.Join(matrix.values.empty() ? std::vector<double>() : std::vector{matrix.values[0]});
  if (firsts.empty()) return 0;
  // Summed as differences from the first, so that equal values give exactly that value.
  double sum = 0;
  for (const double value : matrix.values) sum += value - firsts[0];
  sum = team.Total(sum);
  return firsts[0] + sum / static_cast<double>(Entries(team));
}

Dataset Dataset::Without(const std::vector<bool>& marked) const {
  Dataset rest{.kind = kind, .rows = rows, .columns = columns};
  rest.matrix.columns = matrix.columns;
  rest.matrix.indices.reserve(marked.size());
  rest.matrix.values.reserve(marked.size());
  rest.times.reserve(times.size());
  for (size_t row = 0; row < matrix.rows(); ++row) {
    for (size_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      if (marked[e]) continue;
      rest.matrix.Add(matrix.indices[e], matrix.values[e]);
      if (!times.empty()) rest.times.push_back(times[e]);
    }
    rest.matrix.EndRow();
  }
  return rest;
}

}  // namespace rankfold
