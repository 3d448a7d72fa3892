#include "engine/linalg/centered.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/linalg/distributed.h"
#include "engine/linalg/kernels.h"
#include "engine/linalg/panel.h"

namespace rankfold {
namespace {

// Two passes, which make the mean of a constant column exact.
std::vector<double> ColumnMeans(const SparseView<double>& matrix, std::span<const size_t> counts,
                                double rows, const Team& team) {
  std::vector<double> means(matrix.columns);
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    means[matrix.indices[i]] += matrix.values[i] / rows;
  }
  team.Sum(means);
  std::vector<double> errors(matrix.columns);
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    errors[matrix.indices[i]] += (matrix.values[i] - means[matrix.indices[i]]) / rows;
  }
  team.Sum(errors);
  for (size_t j = 0; j < matrix.columns; ++j) {
    means[j] += errors[j] - means[j] * (1 - static_cast<double>(counts[j]) / rows);
  }
  return means;
}

// Takes their means out of `columns`, which rise, in every row.
SparseMatrix<double> WithColumnsCentered(const SparseView<double>& matrix,
                                         std::span<const uint32_t> columns,
                                         std::span<const double> means) {
  SparseMatrix<double> result{.columns = matrix.columns};
  const size_t most = matrix.values.size() + columns.size() * (matrix.rows() / 8 + 1);
  result.indices.reserve(most);
  result.values.reserve(most);
  for (size_t r = 0; r < matrix.rows(); ++r) {
    const SparseRow<double> row = matrix.Row(r);
    size_t i = 0;
    for (const uint32_t column : columns) {
      for (; i < row.size() && row.indices[i] < column; ++i) {
        result.Add(row.indices[i], row.values[i]);
      }
      const bool stored = i < row.size() && row.indices[i] == column;
      result.Add(column, (stored ? row.values[i++] : 0) - means[column]);
    }
    for (; i < row.size(); ++i) result.Add(row.indices[i], row.values[i]);
    result.EndRow();
  }
  return result;
}

// In blocks, so that rounding does not build up over many equal values.
double SumOfSquares(std::span<const double> values) {
  constexpr size_t kBlock = 16384;
  double sum = 0;
  for (size_t first = 0; first < values.size(); first += kBlock) {
    const auto block = values.subspan(first, std::min(kBlock, values.size() - first));
    sum += Dot(block, block);
  }
  return sum;
}

}  // namespace

CenteredMatrix::CenteredMatrix(const SparseView<double>& matrix, bool center,
                               const Context& context)
    : rows_(context.team->Total(matrix.rows())), view_{.sparse = matrix} {
  const Team& team = *context.team;
  if (center) Center(team);
  view_.squares = team.Total(SumOfSquares(view_.sparse.values));
  // Within this range, neither float nor the squares of double leave theirs.
  if (!(view_.squares > 0x1p-60 && view_.squares < 0x1p60)) Rescale(team);
  if (!std::isfinite(view_.squares)) throw InputError("the matrix has a value that is not finite");
  view_.squares -= static_cast<double>(rows_) * team.Agree(SumOfSquares(shift_));
  view_.entries = team.Total(view_.sparse.values.size());
  view_.panel_rows = Shares::Even(team, PaddedToPanels(matrix.columns), kPanelWidth);
  tall_ = view_;
  if (is_wide()) Turn(context);
}

// Only in a nearly full column can the mean dwarf the spread, so that taking it out of a product
// would cancel the digits that matter. Such columns are centred entry by entry.
void CenteredMatrix::Center(const Team& team) {
  const SparseView<double> matrix = view_.sparse;
  std::vector<size_t> counts(matrix.columns);
  for (const uint32_t column : matrix.indices) ++counts[column];
  team.Sum(counts);
  centroid_ = ColumnMeans(matrix, counts, static_cast<double>(rows_), team);
  shift_ = centroid_;
  std::vector<uint32_t> full;
  for (uint32_t column = 0; column < matrix.columns; ++column) {
    if (10 * counts[column] < 9 * rows_) continue;
    full.push_back(column);
    shift_[column] = 0;
  }
  if (!full.empty()) {
    filled_ = WithColumnsCentered(matrix, full, centroid_);
    view_.sparse = filled_.View();
  }
  ones_.assign(matrix.rows(), 1);
  view_.left = ones_;
  view_.right = shift_;
}

void CenteredMatrix::Rescale(const Team& team) {
  double largest = 0;
  for (const double value : view_.sparse.values) largest = std::max(largest, std::abs(value));
  largest = team.Greatest(largest);
  if (largest == 0) return;
  unit_ = largest;
  rescaled_.assign(view_.sparse.values.begin(), view_.sparse.values.end());
  for (double& value : rescaled_) value /= unit_;
  for (double& value : shift_) value /= unit_;
  view_.sparse.values = rescaled_;
  view_.squares = team.Total(SumOfSquares(rescaled_));
}

// Each process takes whole columns of B, as its rows of B'. Products then exchange only vectors of
// the shorter side.
void CenteredMatrix::Turn(const Context& context) {
  const Team& team = *context.team;
  transposed_ = Transpose(view_.sparse, context);
  const Shares columns = BalanceParts(transposed_.offsets, team, kPanelWidth);
  transposed_ = JoinParts(std::move(transposed_), columns);
  if (!shift_.empty()) ones_.assign(rows_, 1);
  view_.left = std::span(ones_).first(view_.left.size());
  view_.panel_rows = Shares::Counted(team, PaddedToPanels(columns.count()));
  tall_.sparse = transposed_.View();
  tall_.left = columns.Own(shift_);
  tall_.right = ones_;
  tall_.panel_rows = Shares::Even(team, PaddedToPanels(rows_), kPanelWidth);
}

}  // namespace rankfold
