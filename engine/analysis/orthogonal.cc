#include "engine/analysis/orthogonal.h"

#include <cblas.h>

#include <algorithm>

#include "engine/base/error.h"

// The trailing arguments are Fortran's string lengths.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dtpqrt_(const int*, const int*, const int*, const int*, double*, const int*, double*,
             const int*, double*, const int*, double*, int*);
void dgeqp3_(const int*, const int*, double*, const int*, int*, double*, double*, const int*, int*);
void dorm2r_(const char*, const char*, const int*, const int*, const int*, double*, const int*,
             const double*, double*, const int*, double*, int*, size_t, size_t);
void dgesdd_(const char*, const int*, const int*, double*, const int*, double*, double*, const int*,
             double*, const int*, double*, const int*, int*, int*, size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace rankfold {
namespace {

// LAPACK sees the transpose, so its left vectors are our right ones.
DenseSvd RunSvd(Matrix<double>& matrix, bool vectors) {
  const size_t count = std::min(matrix.rows(), matrix.columns());
  const size_t kept = vectors ? count : 0;
  DenseSvd svd{Matrix<double>(matrix.rows(), kept), std::vector<double>(count),
               Matrix<double>(kept, matrix.columns())};
  std::vector<double> work(4 * kept * kept + 100 * (matrix.rows() + matrix.columns()));
  std::vector<int> integers(8 * count);
  const int height = static_cast<int>(matrix.columns());
  const int width = static_cast<int>(matrix.rows());
  const int order = static_cast<int>(count);
  const int work_size = static_cast<int>(work.size());
  int status = 0;
  dgesdd_(vectors ? "S" : "N", &height, &width, matrix.data(), &height, svd.values.data(),
          svd.right.data(), &height, svd.left.data(), &order, work.data(), &work_size,
          integers.data(), &status, 1);
  if (status != 0) throw Error("a singular value decomposition of order {} failed", count);
  return svd;
}

}  // namespace

void ExtendTriangle(MatrixView<double> lower, MatrixView<double> block) {
  const int rows = static_cast<int>(block.columns);
  const int order = static_cast<int>(lower.rows);
  const int lower_stride = static_cast<int>(lower.stride);
  const int block_stride = static_cast<int>(block.stride);
  const int panel = std::min(order, order < 100 ? 4 : 16);
  const int trapezoid = 0;
  std::vector<double> reflectors(lower.rows * panel);
  std::vector<double> work(reflectors.size());
  int status = 0;
  dtpqrt_(&rows, &order, &trapezoid, &panel, lower.data, &lower_stride, block.data, &block_stride,
          reflectors.data(), &panel, work.data(), &status);
}

std::vector<size_t> PivotedQr(MatrixView<double> columns) {
  const size_t count = columns.rows - 1;
  std::vector<int> pivots(count);
  std::vector<double> reflectors(count);
  std::vector<double> work(70 * (count + 1));
  const int order = static_cast<int>(count);
  const int stride = static_cast<int>(columns.stride);
  const int work_size = static_cast<int>(work.size());
  const int one = 1;
  int status = 0;
  dgeqp3_(&order, &order, columns.data, &stride, pivots.data(), reflectors.data(), work.data(),
          &work_size, &status);
  dorm2r_("L", "T", &order, &one, &order, columns.data, &stride, reflectors.data(),
          &columns(count, 0), &stride, work.data(), &status, 1, 1);
  std::vector<size_t> result(count);
  for (size_t i = 0; i < count; ++i) {
    result[i] = pivots[i] - 1;
    std::ranges::fill(columns.Row(i).subspan(i + 1), 0.0);
  }
  return result;
}

void SolveUpper(MatrixView<const double> lower, std::span<double> vector) {
  cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, static_cast<int>(lower.rows),
              lower.data, static_cast<int>(lower.stride), vector.data(), 1);
}

DenseSvd DecomposeDense(Matrix<double> matrix) { return RunSvd(matrix, true); }

double SpectralNorm(Matrix<double> matrix) { return RunSvd(matrix, false).values[0]; }

}  // namespace rankfold
