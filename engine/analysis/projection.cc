#include "engine/analysis/projection.h"

#include <algorithm>
#include <cmath>

#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"

namespace rankfold {

Projection ProjectRows(const SparseView<double>& matrix, const SvdOptions& options,
                       const Context& context) {
  Projection projection{TruncatedSvd(matrix, options, context)};
  const Svd& svd = projection.svd;
  if (svd.singular_values.empty()) return projection;
  projection.coordinates = Multiply(matrix, svd.right, context);
  if (svd.centroid.empty()) return projection;
  std::vector<double> centre(svd.right.columns());
  for (size_t j = 0; j < matrix.columns; ++j) Axpy(svd.centroid[j], svd.right.Row(j), centre);
  for (size_t i = 0; i < matrix.rows(); ++i) Axpy(-1.0, centre, projection.coordinates.Row(i));
  return projection;
}

Matrix<double> FlattenToPlane(const Matrix<double>& points) {
  Matrix<double> centred = points;
  std::vector<double> sum(points.columns());
  for (size_t i = 0; i < points.rows(); ++i) Axpy(1.0, points.Row(i), sum);
  for (size_t i = 0; i < points.rows(); ++i) {
    Axpy(-1 / static_cast<double>(points.rows()), sum, centred.Row(i));
  }
  const Eigenpairs axes = SymmetricEigen(Gramian(centred));
  const size_t count = std::min<size_t>(2, points.columns());
  Matrix<double> plane(points.rows(), 2);
  Gemm(centred, axes.vectors.View().Columns(0, count), plane.View().Columns(0, count));
  return plane;
}

std::vector<double> KeepDirections(const SparseView<double>& matrix, Matrix<double>& coordinates) {
  const auto length = [](std::span<const double> row) { return std::sqrt(Dot(row, row)); };
  std::vector<double> weights(matrix.rows());
  for (size_t i = 0; i < matrix.rows(); ++i) {
    const double projected = length(coordinates.Row(i));
    if (projected > 1e-4 * length(matrix.Row(i).values)) weights[i] = 1;
    for (double& value : coordinates.Row(i)) value = weights[i] > 0 ? value / projected : 0;
  }
  return weights;
}

std::vector<std::vector<size_t>> LeadingColumns(const SparseView<double>& matrix,
                                                const Clustering& clustering, size_t count) {
  const auto add_row = [&](size_t i, double weight, std::vector<double>& sums) {
    const SparseRow<double> row = matrix.Row(i);
    for (size_t k = 0; k < row.size(); ++k) sums[row.indices[k]] += weight * row.values[k];
  };
  std::vector<std::vector<size_t>> members(clustering.centres.rows());
  std::vector<double> less_mean(matrix.columns);
  for (size_t i = 0; i < matrix.rows(); ++i) {
    members[clustering.labels[i]].push_back(i);
    if (members.size() > 1) add_row(i, -1 / static_cast<double>(matrix.rows()), less_mean);
  }
  std::vector<std::vector<size_t>> leaders;
  for (const std::vector<size_t>& rows : members) {
    std::vector<double> excess = less_mean;
    for (const size_t i : rows) add_row(i, 1 / static_cast<double>(rows.size()), excess);
    leaders.push_back(HighestScores(excess, count));
  }
  return leaders;
}

std::vector<size_t> HighestScores(const std::vector<double>& scores, size_t count) {
  std::vector<size_t> places;
  for (size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] > 0) places.push_back(i);
  }
  const auto last = places.begin() + static_cast<ptrdiff_t>(std::min(count, places.size()));
  std::partial_sort(places.begin(), last, places.end(), [&](size_t a, size_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  });
  places.erase(last, places.end());
  return places;
}

}  // namespace rankfold
