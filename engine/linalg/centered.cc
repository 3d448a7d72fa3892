#include "engine/linalg/centered.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/linalg/kernels.h"

namespace rankfold {
namespace {

// Two passes, which make the mean of a constant column exact.
std::vector<double> ColumnMeans(const SparseView<double>& matrix, std::span<const size_t> counts) {
  const auto rows = static_cast<double>(matrix.rows());
  std::vector<double> means(matrix.columns);
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    means[matrix.indices[i]] += matrix.values[i] / rows;
  }
  std::vector<double> errors(matrix.columns);
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    errors[matrix.indices[i]] += (matrix.values[i] - means[matrix.indices[i]]) / rows;
  }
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
    : view_{.sparse = matrix} {
  if (center) Center();
  view_.squares = SumOfSquares(view_.sparse.values);
  // Within this range, neither float nor the squares of double leave theirs.
  if (!(view_.squares > 0x1p-60 && view_.squares < 0x1p60)) Rescale();
  if (!std::isfinite(view_.squares)) throw InputError("the matrix has a value that is not finite");
  view_.squares -= static_cast<double>(matrix.rows()) * SumOfSquares(shift_);
  tall_ = view_;
  if (is_wide()) {
    transposed_ = Transpose(view_.sparse, context);
    tall_ = {transposed_.View(), view_.right, view_.left, view_.squares};
  }
}

// Only in a nearly full column can the mean dwarf the spread, so that taking it out of a product
// would cancel the digits that matter. Such columns are centred entry by entry.
void CenteredMatrix::Center() {
  const SparseView<double> matrix = view_.sparse;
  std::vector<size_t> counts(matrix.columns);
  for (const uint32_t column : matrix.indices) ++counts[column];
  centroid_ = ColumnMeans(matrix, counts);
  shift_ = centroid_;
  std::vector<uint32_t> full;
  for (uint32_t column = 0; column < matrix.columns; ++column) {
    if (10 * counts[column] < 9 * matrix.rows()) continue;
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

void CenteredMatrix::Rescale() {
  double largest = 0;
  for (const double value : view_.sparse.values) largest = std::max(largest, std::abs(value));
  if (largest == 0) return;
  unit_ = largest;
  rescaled_.assign(view_.sparse.values.begin(), view_.sparse.values.end());
  for (double& value : rescaled_) value /= unit_;
  for (double& value : shift_) value /= unit_;
  view_.sparse.values = rescaled_;
  view_.squares = SumOfSquares(rescaled_);
}

}  // namespace rankfold
