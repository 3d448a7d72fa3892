#include "engine/analysis/least_squares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/analysis/orthogonal.h"
#include "engine/base/error.h"
#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"

namespace rankfold {
namespace {

// A unit column this near the span of others is in it: text seldom keeps more than 15 digits.
constexpr double kRankTolerance = 1e-13;

double ColumnLength(double squares) { return squares > 0 ? std::sqrt(squares) : 1; }

// Z', and under it y', in the basis of the first QR.
Matrix<double> UnitColumns(const Matrix<double>& triangle, std::vector<double>& lengths) {
  const size_t terms = triangle.rows() - 1;
  Matrix<double> columns = Cast<double>(triangle.View().Columns(0, terms));
  for (size_t j = 0; j < terms; ++j) {
    lengths.push_back(ColumnLength(Dot(triangle.Row(j), triangle.Row(j))));
    for (double& value : columns.Row(j)) value /= lengths[j];
  }
  return columns;
}

LeastSquares Unpivoted(const CrossProducts& products) {
  const size_t terms = products.size() - 1;
  LeastSquares fit{.order = std::vector<size_t>(terms), .solution = std::vector<double>(terms)};
  std::iota(fit.order.begin(), fit.order.end(), 0);
  for (size_t j = 0; j < terms; ++j) fit.lengths.push_back(ColumnLength(to_double(products(j, j))));
  return fit;
}

// Whether no diagonal entry of (L L')^-1 passes `limit`. For unit columns these entries are the
// variance inflation factors, and the largest is near the square of the condition number.
bool InflationIsUnder(double limit, Matrix<double> lower) {
  for (size_t j = 0; j < lower.rows(); ++j) {
    if (lower(j, j) * lower(j, j) * limit < 1) return false;
  }
  CholeskyInvert(lower.View());
  for (size_t j = 0; j < lower.rows(); ++j) {
    if (!(lower(j, j) <= limit)) return false;
  }
  return true;
}

// Returns the rows of L for the columns of [X y], not scaled or reordered; sets fit.order.
std::vector<std::vector<dd_real>> PivotedCholesky(const CrossProducts& products, LeastSquares& fit,
                                                  const Context& context) {
  const size_t terms = fit.order.size();
  std::vector<std::vector<dd_real>> lower(terms + 1);
  std::vector<dd_real> remaining(terms + 1);
  for (size_t j = 0; j <= terms; ++j) remaining[j] = products(j, j);
  const auto share = [&](size_t j) {
    return to_double(remaining[j]) / fit.lengths[j] / fit.lengths[j];
  };
  for (size_t step = 0; step < terms; ++step) {
    for (size_t i = step + 1; i < terms; ++i) {
      if (share(fit.order[i]) > share(fit.order[step])) std::swap(fit.order[i], fit.order[step]);
    }
    const size_t pivot = fit.order[step];
    if (share(pivot) <= kRankTolerance * kRankTolerance) break;
    const dd_real diagonal = sqrt(remaining[pivot]);
    context.ParallelFor(terms - step, 64, [&](size_t begin, size_t end, int /*thread*/) {
      for (size_t i = step + 1 + begin; i < step + 1 + end; ++i) {
        const size_t j = i < terms ? fit.order[i] : terms;
        dd_real value = products(j, pivot);
        for (size_t k = 0; k < step; ++k) value -= lower[j][k] * lower[pivot][k];
        lower[j].push_back(dd_real::accurate_div(value, diagonal));
        remaining[j] -= sqr(lower[j].back());
      }
    });
    lower[pivot].push_back(diagonal);
  }
  return lower;
}

}  // namespace

LeastSquares SolveByQr(const Matrix<double>& triangle) {
  const size_t terms = triangle.rows() - 1;
  LeastSquares fit{.solution = std::vector<double>(terms)};
  Matrix<double> columns = UnitColumns(triangle, fit.lengths);
  fit.order = PivotedQr(columns.View());
  size_t rank = 0;
  while (rank < terms && std::abs(columns(rank, rank)) > kRankTolerance) ++rank;
  fit.lower = Cast<double>(columns.View().Rows(0, terms).Columns(0, rank));
  SolveUpper(columns.View().Rows(0, rank), columns.Row(terms));
  for (size_t k = 0; k < rank; ++k) fit.solution[fit.order[k]] = columns(terms, k);
  return fit;
}

LeastSquares SolveBySvd(const Matrix<double>& triangle) {
  LeastSquares fit = SolveByQr(triangle);  // for its choice of independent columns
  const size_t terms = fit.order.size();
  fit.lengths.clear();
  const Matrix<double> columns = UnitColumns(triangle, fit.lengths);
  const DenseSvd svd = DecomposeDense(Cast<double>(columns.View().Rows(0, terms)));
  fit.solution.assign(terms, 0);
  for (size_t k = 0; k < fit.rank(); ++k) {
    const double weight = Dot(svd.right.Row(k), columns.Row(terms)) / svd.values[k];
    for (size_t j = 0; j < terms; ++j) fit.solution[j] += weight * svd.left(j, k);
  }
  return fit;
}

LeastSquares SolveNormalEquations(const CrossProducts& products) {
  LeastSquares fit = Unpivoted(products);
  const size_t terms = fit.order.size();
  fit.lower = Matrix<double>(terms, terms);
  for (size_t i = 0; i < terms; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      fit.lower(i, j) = to_double(products(i, j)) / fit.lengths[i] / fit.lengths[j];
    }
  }
  if (!CholeskyFactor(fit.lower.View()) || !InflationIsUnder(1e9, fit.lower)) {
    throw Error(
        "the columns are dependent or too ill-conditioned for the normal equations; use --solver "
        "auto");
  }
  std::vector<double> coefficients(terms);
  std::vector<double> step(terms);
  for (int round = 0; round < 3; ++round) {
    const std::vector<dd_real> gradient = products.Gradient(coefficients);
    for (size_t j = 0; j < terms; ++j) step[j] = to_double(gradient[j]) / fit.lengths[j];
    CholeskySolve<double>(fit.lower, step);
    for (size_t j = 0; j < terms; ++j) {
      fit.solution[j] += step[j];
      coefficients[j] = fit.solution[j] / fit.lengths[j];
    }
  }
  return fit;
}

LeastSquares SolveInDoubleDouble(const CrossProducts& products, const Context& context) {
  LeastSquares fit = Unpivoted(products);
  const std::vector<std::vector<dd_real>> lower = PivotedCholesky(products, fit, context);
  std::vector<dd_real> target = lower.back();
  fit.lower = Matrix<double>(fit.order.size(), target.size());
  for (size_t i = fit.order.size(); i-- > 0;) {
    const size_t j = fit.order[i];
    for (size_t k = 0; k < lower[j].size(); ++k) {
      fit.lower(i, k) = to_double(lower[j][k]) / fit.lengths[j];
    }
    if (i >= fit.rank()) continue;
    const dd_real coefficient = target[i] / lower[j][i];
    for (size_t k = 0; k < i; ++k) target[k] -= lower[j][k] * coefficient;
    fit.solution[j] = to_double(coefficient * fit.lengths[j]);
  }
  return fit;
}

bool IsWellConditioned(const Matrix<double>& triangle) {
  const size_t terms = triangle.rows() - 1;
  const auto target = triangle.Row(terms);
  std::vector<double> lengths;
  return 1e8 * target[terms] * target[terms] >= Dot(target, target) &&
         InflationIsUnder(1e4, Cast<double>(UnitColumns(triangle, lengths).View().Rows(0, terms)));
}

}  // namespace rankfold
