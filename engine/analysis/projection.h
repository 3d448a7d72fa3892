// The coordinates U S of the rows of a sparse matrix in its best-fit subspace, and clusters there.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/analysis/kmeans.h"
#include "engine/base/context.h"
#include "engine/linalg/matrix.h"
#include "engine/linalg/sparse.h"
#include "engine/linalg/svd.h"

namespace rankfold {

struct Projection {
  Svd svd;
  Matrix<double> coordinates;  // (A - centroid) V: a column for each singular value
};

Projection ProjectRows(const SparseView<double>& matrix, const SvdOptions& options,
                       const Context& context);

// The points in the plane of their own first two principal components.
Matrix<double> FlattenToPlane(const Matrix<double>& points);

// Scales each row of `coordinates` to length 1, and returns a weight for each: 1, or 0 where the
// row of `matrix` is empty or all but orthogonal to the subspace, and so has no direction in it.
std::vector<double> KeepDirections(const SparseView<double>& matrix, Matrix<double>& coordinates);

// For each cluster, the `count` columns in which its mean row most exceeds the mean of all rows.
std::vector<std::vector<size_t>> LeadingColumns(const SparseView<double>& matrix,
                                                const Clustering& clustering, size_t count);

// The places of the `count` highest scores above 0, the highest first.
std::vector<size_t> HighestScores(const std::vector<double>& scores, size_t count);

}  // namespace rankfold
