#include "engine/model/dataset.h"

namespace rankfold {

std::vector<uint32_t> Dataset::ColumnCounts() const {
  std::vector<uint32_t> counts(matrix.columns);
  for (const uint32_t column : matrix.indices) ++counts[column];
  return counts;
}

double Dataset::MeanValue() const {
  if (matrix.values.empty()) return 0;
  // Summed as differences from the first, so that equal values give exactly that value.
  double sum = 0;
  for (const double value : matrix.values) sum += value - matrix.values[0];
  return matrix.values[0] + sum / static_cast<double>(matrix.values.size());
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
