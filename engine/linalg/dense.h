// Dense products and factorisations of row-major matrices, by BLAS and LAPACK. Large ones use the
// threads that Context::LimitBlasThreads allows; inside a ParallelFor they use one.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/linalg/matrix.h"

namespace rankfold {

struct GemmOptions {
  bool transpose_left = false;
  bool transpose_right = false;
  double alpha = 1;
  double beta = 0;
};

// The templates below are for float and double.

// result = alpha left right + beta result. `result` overlaps neither factor.
template <class T>
void Gemm(ReadView<T> left, ReadView<T> right, MatrixView<T> result,
          const GemmOptions& options = {});

// A'A, summed in double over blocks of rows.
Matrix<double> Gramian(MatrixView<const float> matrix);
Matrix<double> Gramian(MatrixView<const double> matrix);

struct Eigenpairs {
  std::vector<double> values;  // falling
  Matrix<double> vectors;      // orthonormal; column j belongs to value j
};

// Reads only the lower triangle.
Eigenpairs SymmetricEigen(MatrixView<const double> matrix);

// Replaces the symmetric A, of which it reads the lower triangle, by the lower triangular L with
// L L' = A. False, with A spoilt, if A is not positive definite.
template <class T>
[[nodiscard]] bool CholeskyFactor(MatrixView<T> matrix);

// Replaces b by the x with L L' x = b.
template <class T>
void CholeskySolve(ReadView<T> factor, std::span<T> vector);

// Replaces L by the whole inverse of L L'.
template <class T>
void CholeskyInvert(MatrixView<T> factor);

// Replaces each row b of `rows` by the x with L x = b. With L L' = Y'Y, this whitens Y.
template <class T>
void SolveLower(ReadView<T> factor, MatrixView<T> rows);

enum class Triangle { kLower, kUpper };

// Replaces `rows` by its product with a triangular matrix, in half the work of Gemm.
void MultiplyByTriangle(MatrixView<float> rows, MatrixView<const float> matrix, Triangle triangle);

// Copies between views of one shape, converting the elements.
template <class From, class To>
void Copy(MatrixView<From> from, MatrixView<To> to) {
  for (size_t row = 0; row < from.rows; ++row) {
    std::ranges::transform(from.Row(row), to.Row(row).begin(),
                           [](From value) { return static_cast<To>(value); });
  }
}

template <class To, class From>
Matrix<To> Cast(MatrixView<From> matrix) {
  Matrix<To> result(matrix.rows, matrix.columns);
  Copy(matrix, result.View());
  return result;
}

}  // namespace rankfold
