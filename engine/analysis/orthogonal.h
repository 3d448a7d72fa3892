// Orthogonal factorisations by LAPACK. Each takes a tall matrix X as its transpose, with a row for
// each column of X, and gives the triangle R of X = Q R as the lower triangle L = R'.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/linalg/matrix.h"

namespace rankfold {

// Replaces L by that of X with more rows, which are the columns of `block`. Spoils `block`.
void ExtendTriangle(MatrixView<double> lower, MatrixView<double> block);

// X P = Q R with a falling diagonal, for a square X. The last row of `columns` is one more column
// y, which takes no part in the pivoting. Leaves L above (Q'y)', and returns the order P.
std::vector<size_t> PivotedQr(MatrixView<double> columns);

// Replaces c by the x with R x = c.
void SolveUpper(MatrixView<const double> lower, std::span<double> vector);

// matrix = left diag(values) right, with falling values.
struct DenseSvd {
  Matrix<double> left;
  std::vector<double> values;
  Matrix<double> right;
};
DenseSvd DecomposeDense(Matrix<double> matrix);

// The largest singular value.
double SpectralNorm(Matrix<double> matrix);

}  // namespace rankfold
