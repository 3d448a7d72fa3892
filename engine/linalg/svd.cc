#include "engine/linalg/svd.h"

#include <cmath>

#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/linalg/random.h"

namespace rankfold {
namespace {

// X C, where C holds the eigenvectors that matter, each divided by the root of `values`.
Matrix<double> Whitened(const Matrix<double>& x, Eigenpairs pairs) {
  size_t count = 0;
  while (count < pairs.values.size() && pairs.values[count] > 1e-13 * pairs.values[0]) ++count;
  for (size_t i = 0; i < x.columns(); ++i) {
    for (size_t j = 0; j < count; ++j) pairs.vectors(i, j) /= std::sqrt(pairs.values[j]);
  }
  Matrix<double> result(x.rows(), count);
  Gemm(x.View(), pairs.vectors.View().Columns(0, count), result.View());
  return result;
}

}  // namespace

// Subspace iteration.
Svd TruncatedSvd(const SparseView<double>& matrix, const SvdOptions& options,
                 const Context& context) {
  context.LimitBlasThreads();
  const SparseMatrix<double> transposed = Transpose(matrix, context);
  const auto rows = static_cast<double>(matrix.rows());
  Svd svd{.solver = Solver::kPower};
  double squares = Dot(matrix.values, matrix.values);
  if (options.center) {
    svd.centroid.resize(matrix.columns);
    for (size_t i = 0; i < matrix.values.size(); ++i) {
      svd.centroid[matrix.indices[i]] += matrix.values[i] / rows;
    }
    squares -= rows * Dot(svd.centroid, svd.centroid);
  }
  Matrix<double> v(matrix.columns, std::min(matrix.columns, options.rank * 3 / 2 + 16));
  Random random(options.seed);
  for (double& value : std::span(v.data(), v.size())) value = random.Gaussian();
  Matrix<double> u;
  for (size_t step = 0;; ++step) {
    v = Whitened(v, SymmetricEigen(Gramian(v.View())));
    v = Whitened(v, SymmetricEigen(Gramian(v.View())));
    u = Multiply(matrix, v.View(), context);
    std::vector<double> mean(v.columns());
    for (size_t i = 0; i < svd.centroid.size(); ++i) Axpy(svd.centroid[i], v.Row(i), mean);
    for (size_t i = 0; i < u.rows(); ++i) Axpy(-1.0, mean, u.Row(i));
    if (step == options.iterations.value_or(options.verify ? 20 : 8)) break;
    v = Multiply(transposed.View(), Whitened(u, SymmetricEigen(Gramian(u.View()))).View(), context);
  }
  const Eigenpairs pairs = SymmetricEigen(Gramian(u.View()));
  svd.frobenius_norm = std::sqrt(std::max(0.0, squares));
  for (const double value : pairs.values) {
    if (value <= 1e-12 * pairs.values[0]) break;
    if (svd.singular_values.size() == options.rank) {
      svd.spectral_error = std::sqrt(value);
      break;
    }
    svd.singular_values.push_back(std::sqrt(value));
    squares -= value;
  }
  svd.spectral_bound = 1.01 * svd.spectral_error + 1e-5 * svd.frobenius_norm;
  svd.frobenius_error = std::sqrt(std::max(0.0, squares));
  svd.right = Matrix<double>(matrix.columns, svd.singular_values.size());
  Gemm(v.View(), pairs.vectors.View().Columns(0, svd.right.columns()), svd.right.View());
  return svd;
}

size_t SvdMemory(size_t rows, size_t columns, size_t entries, size_t rank, int /*threads*/) {
  return 12 * entries + 24 * (rows + columns) * (rank + 16);
}

}  // namespace rankfold
