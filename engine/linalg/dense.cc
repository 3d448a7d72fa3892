#include "engine/linalg/dense.h"

#include <cblas.h>
#include <omp.h>

#include "engine/base/error.h"

// LAPACK, which OpenBLAS exports without a header. It is column-major, so our lower triangle is its
// upper one. The trailing arguments are Fortran's string lengths.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void spotrf_(const char*, const int*, float*, const int*, int*, size_t);
void dpotrf_(const char*, const int*, double*, const int*, int*, size_t);
void spotri_(const char*, const int*, float*, const int*, int*, size_t);
void dpotri_(const char*, const int*, double*, const int*, int*, size_t);
void dsyevd_(const char*, const char*, const int*, double*, const int*, double*, double*,
             const int*, int*, const int*, int*, size_t, size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace rankfold {
namespace {

int BlasInt(size_t count) { return static_cast<int>(count); }

template <class T>
int BlasStride(MatrixView<T> matrix) {
  return std::max(1, BlasInt(matrix.stride));
}

template <class T, class ForFloat, class ForDouble>
auto Routine(ForFloat for_float, ForDouble for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

template <class T>
void MirrorLower(MatrixView<T> matrix) {
  for (size_t row = 0; row < matrix.rows; ++row) {
    for (size_t column = 0; column < row; ++column) matrix(column, row) = matrix(row, column);
  }
}

template <class T>
Matrix<double> BlockedGramian(MatrixView<const T> matrix) {
  constexpr size_t kBlockRows = 4096;
  Matrix<double> sum(matrix.columns, matrix.columns);
  Matrix<T> part(matrix.columns, matrix.columns);
  for (size_t first = 0; first < matrix.rows; first += kBlockRows) {
    const auto block = matrix.Rows(first, std::min(kBlockRows, matrix.rows - first));
    Routine<T>(cblas_ssyrk, cblas_dsyrk)(
        CblasRowMajor, CblasLower, CblasTrans, BlasInt(block.columns), BlasInt(block.rows), 1,
        block.data, BlasStride(block), 0, part.data(), BlasStride(part.View()));
    for (size_t i = 0; i < sum.size(); ++i) sum.data()[i] += part.data()[i];
  }
  MirrorLower(sum.View());
  return sum;
}

}  // namespace

template <class T>
void Gemm(ReadView<T> left, ReadView<T> right, MatrixView<T> result, const GemmOptions& options) {
  Routine<T>(cblas_sgemm, cblas_dgemm)(
      CblasRowMajor, options.transpose_left ? CblasTrans : CblasNoTrans,
      options.transpose_right ? CblasTrans : CblasNoTrans, BlasInt(result.rows),
      BlasInt(result.columns), BlasInt(options.transpose_left ? left.rows : left.columns),
      static_cast<T>(options.alpha), left.data, BlasStride(left), right.data, BlasStride(right),
      static_cast<T>(options.beta), result.data, BlasStride(result));
}

Matrix<double> Gramian(MatrixView<const float> matrix) { return BlockedGramian(matrix); }
Matrix<double> Gramian(MatrixView<const double> matrix) { return BlockedGramian(matrix); }

Eigenpairs SymmetricEigen(MatrixView<const double> matrix) {
  if (matrix.rows == 0) return {};
  const size_t size = matrix.rows;
  const int order = BlasInt(size);
  Matrix<double> rising = Cast<double>(matrix);
  Eigenpairs pairs{std::vector<double>(size), Matrix<double>(size, size)};
  std::vector<double> work(1 + 70 * size + 2 * size * size);
  std::vector<int> integers(3 + 5 * size);
  const int work_size = BlasInt(work.size());
  const int integer_count = BlasInt(integers.size());
  int status = 0;
  // Its threads meet once for every row, which for a small matrix costs more than they save.
  const int threads = omp_get_max_threads();
  if (size < 768) omp_set_num_threads(1);
  dsyevd_("V", "U", &order, rising.data(), &order, pairs.values.data(), work.data(), &work_size,
          integers.data(), &integer_count, &status, 1, 1);
  omp_set_num_threads(threads);
  if (status != 0) throw Error("a symmetric eigendecomposition of order {} failed", size);
  std::ranges::reverse(pairs.values);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < size; ++j) pairs.vectors(i, j) = rising(size - 1 - j, i);
  }
  return pairs;
}

template <class T>
bool CholeskyFactor(MatrixView<T> matrix) {
  const int order = BlasInt(matrix.rows);
  const int stride = BlasStride(matrix);
  int status = 0;
  Routine<T>(spotrf_, dpotrf_)("U", &order, matrix.data, &stride, &status, 1);
  for (size_t row = 0; row < matrix.rows; ++row) {
    std::ranges::fill(matrix.Row(row).subspan(row + 1), T{0});
  }
  return status == 0;
}

template <class T>
void CholeskySolve(ReadView<T> factor, std::span<T> vector) {
  for (const CBLAS_TRANSPOSE transpose : {CblasNoTrans, CblasTrans}) {
    Routine<T>(cblas_strsv, cblas_dtrsv)(CblasRowMajor, CblasLower, transpose, CblasNonUnit,
                                         BlasInt(factor.rows), factor.data, BlasStride(factor),
                                         vector.data(), 1);
  }
}

template <class T>
void CholeskyInvert(MatrixView<T> factor) {
  const int order = BlasInt(factor.rows);
  const int stride = BlasStride(factor);
  int status = 0;
  Routine<T>(spotri_, dpotri_)("U", &order, factor.data, &stride, &status, 1);
  if (status != 0) throw Error("cannot invert a singular matrix of order {}", order);
  MirrorLower(factor);
}

template <class T>
void SolveLower(ReadView<T> factor, MatrixView<T> rows) {
  Routine<T>(cblas_strsm, cblas_dtrsm)(
      CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, BlasInt(rows.rows),
      BlasInt(rows.columns), 1, factor.data, BlasStride(factor), rows.data, BlasStride(rows));
}

void MultiplyByTriangle(MatrixView<float> rows, MatrixView<const float> matrix, Triangle triangle) {
  cblas_strmm(CblasRowMajor, CblasRight, triangle == Triangle::kLower ? CblasLower : CblasUpper,
              CblasNoTrans, CblasNonUnit, BlasInt(rows.rows), BlasInt(rows.columns), 1, matrix.data,
              BlasStride(matrix), rows.data, BlasStride(rows));
}

template void Gemm(ReadView<float>, ReadView<float>, MatrixView<float>, const GemmOptions&);
template void Gemm(ReadView<double>, ReadView<double>, MatrixView<double>, const GemmOptions&);
template bool CholeskyFactor(MatrixView<float>);
template bool CholeskyFactor(MatrixView<double>);
template void CholeskySolve(ReadView<float>, std::span<float>);
template void CholeskySolve(ReadView<double>, std::span<double>);
template void CholeskyInvert(MatrixView<float>);
template void CholeskyInvert(MatrixView<double>);
template void SolveLower(ReadView<float>, MatrixView<float>);
template void SolveLower(ReadView<double>, MatrixView<double>);

}  // namespace rankfold
