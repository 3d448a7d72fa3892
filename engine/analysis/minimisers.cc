#include "engine/analysis/minimisers.h"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "engine/base/error.h"
#include "engine/linalg/dense.h"

namespace rankfold {
namespace {

// A basis of the row space of Z in which each row has a column where it is 1 and the others are 0.
struct Echelon {
  Matrix<double> rows;
  std::vector<size_t> pivots;
};

// Gauss-Jordan elimination on the column that `choose` picks in each row. Rounding errors are set
// to zero, as the scales could otherwise magnify them into dependences that are not there.
Echelon ReduceRowSpace(const LeastSquares& fit,
                       const std::function<size_t(std::span<const double>)>& choose) {
  const size_t terms = fit.order.size();
  const size_t rank = fit.rank();
  const double noise = std::min(1e-9, 1e-13 / std::abs(fit.lower(rank - 1, rank - 1)));
  Matrix<double> solved = fit.lower;
  cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit,
              static_cast<int>(terms), static_cast<int>(rank), 1, fit.lower.data(),
              static_cast<int>(rank), solved.data(), static_cast<int>(rank));
  Echelon echelon{Matrix<double>(rank, terms)};
  for (size_t i = 0; i < terms; ++i) {
    for (size_t k = 0; k < rank; ++k) {
      if (std::abs(solved(i, k)) > noise) echelon.rows(k, fit.order[i]) = solved(i, k);
    }
  }
  for (size_t k = 0; k < rank; ++k) {
    const std::span<double> row = echelon.rows.Row(k);
    const size_t pivot = echelon.pivots.emplace_back(choose(row));
    const double divisor = row[pivot];
    for (double& value : row) value /= divisor;
    for (size_t other = 0; other < rank; ++other) {
      const double multiple = echelon.rows(other, pivot);
      if (other == k || multiple == 0) continue;
      for (size_t j = 0; j < terms; ++j) {
        double& value = echelon.rows(other, j);
        const double rest = value - multiple * row[j];
        value = std::abs(rest) > noise * std::abs(value) ? rest : 0;
      }
    }
  }
  return echelon;
}

}  // namespace

std::vector<Dependence> FindDependences(const LeastSquares& fit, std::span<const double> scales) {
  if (fit.rank() == scales.size()) return {};
  const Echelon echelon = ReduceRowSpace(fit, [](std::span<const double> row) {
    const double largest = std::abs(row[cblas_idamax(static_cast<int>(row.size()), row.data(), 1)]);
    size_t first = 0;
    while (std::abs(row[first]) < 1e-7 * largest) ++first;
    return first;
  });
  std::vector<size_t> row_of(scales.size(), fit.rank());
  for (size_t k = 0; k < fit.rank(); ++k) row_of[echelon.pivots[k]] = k;
  std::vector<Dependence> dependences;
  for (size_t term = 0; term < scales.size(); ++term) {
    if (row_of[term] < fit.rank()) continue;
    Dependence& dependence = dependences.emplace_back(Dependence{.term = term});
    for (size_t other = 0; other < scales.size(); ++other) {
      if (row_of[other] == fit.rank() || echelon.rows(row_of[other], term) == 0) continue;
      dependence.others.push_back(other);
      dependence.multiples.push_back(echelon.rows(row_of[other], term) * scales[term] /
                                     scales[other]);
    }
  }
  return dependences;
}

// With W a basis of the row space, the projection is W'(W W')^-1 W. Pivoting on the largest entries
// in the user's units keeps W W' well-conditioned, however the scales differ.
void MakeShortest(const LeastSquares& fit, std::span<const double> scales,
                  MatrixView<double> coefficients) {
  if (fit.rank() == scales.size()) return;
  Echelon echelon = ReduceRowSpace(fit, [&](std::span<const double> row) {
    size_t best = 0;
    for (size_t j = 1; j < row.size(); ++j) {
      if (std::abs(row[j]) * scales[j] > std::abs(row[best]) * scales[best]) best = j;
    }
    return best;
  });
  Matrix<double>& basis = echelon.rows;
  for (size_t k = 0; k < basis.rows(); ++k) {
    for (size_t j = 0; j < scales.size(); ++j) basis(k, j) *= scales[j] / scales[echelon.pivots[k]];
  }
  Matrix<double> gram(basis.rows(), basis.rows());
  Gemm(basis, basis, gram.View(), {.transpose_right = true});
  if (!CholeskyFactor(gram.View())) throw Error("cannot find the minimum-norm solution");
  Matrix<double> weights(coefficients.rows, basis.rows());
  Gemm(coefficients, basis, weights.View(), {.transpose_right = true});
  for (size_t i = 0; i < weights.rows(); ++i) CholeskySolve(gram, weights.Row(i));
  Gemm(weights, basis, coefficients);
}

}  // namespace rankfold
