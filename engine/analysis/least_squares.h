// The solvers of min |y - X b|. Each takes a summary of [X y] whose size does not depend on the
// number of rows, and judges rank on Z = X D^-1, the columns scaled to unit length.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/analysis/cross_products.h"
#include "engine/base/context.h"
#include "engine/linalg/matrix.h"

namespace rankfold {

struct LeastSquares {
  std::vector<double> lengths;   // D; 1 for a column of zeros
  std::vector<size_t> order;     // P; the first rank() columns are independent
  Matrix<double> lower;          // L L' = P'Z'Z P; a row for each column of X, rank() columns
  std::vector<double> solution;  // D b, for one of the minimisers b

  size_t rank() const { return lower.columns(); }
  MatrixView<const double> Triangle() const { return lower.View().Rows(0, rank()); }
};

// From the L of orthogonal.h.
LeastSquares SolveByQr(const Matrix<double>& triangle);
LeastSquares SolveBySvd(const Matrix<double>& triangle);

// Cholesky in double, then iterative refinement. Throws Error where X'X is too ill-conditioned.
LeastSquares SolveNormalEquations(const CrossProducts& products);

// Pivoted Cholesky in double-double, which loses fewer digits than QR in double.
LeastSquares SolveInDoubleDouble(const CrossProducts& products, const Context& context);

// Whether rounding in the L of [X y] costs no more than four digits of b or of the residual.
bool IsWellConditioned(const Matrix<double>& triangle);

}  // namespace rankfold
