#include "engine/analysis/regression.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/analysis/minimisers.h"
#include "engine/analysis/norm_fit.h"
#include "engine/analysis/orthogonal.h"
#include "engine/base/error.h"
#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"

namespace rankfold {
namespace {

// Rows in one QR step, which then fits in the cache. A power of two would alias there.
size_t RowsPerFold(size_t terms) { return std::clamp<size_t>(4 * terms, 1000, 4000); }

// A whole number of folds, and enough work to be worth a thread.
size_t RowsPerBlock(size_t terms) { return RowsPerFold(terms) * (1 + 200 / (terms + 1)); }

// Not an InputError, which a reader would blame on the current row and might skip.
void RequireInRange(bool in_range) {
  if (!in_range) {
    throw Error(
        "the numbers or their powers span too wide a range; rescale the columns or lower --degree");
  }
}

// Sets the coefficients and all that follows from the factor. `scales` are the columns' lengths.
void Describe(const LeastSquares& fit, const std::vector<double>& scales, double target_unit,
              LinearModel& model) {
  const size_t terms = scales.size();
  const size_t rank = fit.rank();
  Matrix<double> inverse(rank, rank);
  for (size_t k = 0; k < rank; ++k) inverse(k, k) = 1;
  SolveLower(fit.Triangle(), inverse.View());

  // The rows of K, with K'K = (X'X)^+, and then b.
  Matrix<double> solutions(rank + 1, terms);
  Matrix<double> factor = fit.lower;
  for (size_t i = 0; i < terms; ++i) {
    const size_t j = fit.order[i];
    for (double& value : factor.Row(i)) value *= scales[j];
    for (size_t k = 0; i < rank && k < rank; ++k) solutions(k, j) = inverse(i, k) / scales[j];
    solutions(rank, j) = fit.solution[j] * target_unit / scales[j];
  }
  MakeShortest(fit, scales, solutions.View());
  model.error_factors.resize(terms);
  for (size_t j = 0; j < terms; ++j) {
    model.coefficients.push_back(solutions(rank, j) + 0.0);  // never -0
    RequireInRange(std::isfinite(model.coefficients[j]));
    for (size_t k = 0; k < rank; ++k) {
      model.error_factors[j] = std::hypot(model.error_factors[j], solutions(k, j));
    }
  }
  model.rank = rank;
  model.dependences = FindDependences(fit, scales);
  model.condition_number =
      SpectralNorm(std::move(factor)) * SpectralNorm(Cast<double>(solutions.View().Rows(0, rank)));
}

}  // namespace

Regression::Regression(const Formula& formula, const RegressionSettings& settings,
                       const Context& context)
    : formula_(formula),
      settings_(settings),
      context_(context),
      filling_(RowsPerBlock(formula.terms()), formula.inputs + 1),
      absorbing_(filling_),
      triangle_(formula.terms() + 1, formula.terms() + 1),
      products_(formula.terms() + 1),
      use_products_(settings.solver == RegressionSolver::kNormal) {}

void Regression::Add(std::span<const double> row) {
  if (filled_ == filling_.rows()) HandOver();
  std::ranges::copy(row, filling_.Row(filled_++).begin());
  ++rows_;
}

void Regression::HandOver() {
  context_.CheckCancelled();
  if (absorbed_.valid()) absorbed_.get();
  std::swap(filling_, absorbing_);
  absorbed_ = std::async(context_.threads > 1 ? std::launch::async : std::launch::deferred, [this] {
    Context{.threads = 1}.LimitBlasThreads();
    Absorb(absorbing_.View());
  });
  filled_ = 0;
}

void Regression::ChooseUnits(MatrixView<const double> rows) {
  if (formula_.intercept) units_.push_back(1);
  for (size_t input = 0; input <= formula_.inputs; ++input) {
    double largest = 0;
    for (size_t i = 0; i < rows.rows; ++i) largest = std::max(largest, std::abs(rows(i, input)));
    const double unit = largest > 0 ? std::ldexp(1, std::ilogb(largest)) : 1;
    for (size_t power = 1; power <= (input < formula_.inputs ? formula_.degree : 1); ++power) {
      RequireInRange(std::isnormal(units_.emplace_back(std::pow(unit, power))));
    }
  }
}

// Gives [X y]' as high + low: rounding the powers would cost a hard polynomial half its digits.
void Regression::Expand(MatrixView<const double> rows, Matrix<double>& high,
                        Matrix<double>& low) const {
  if (high.columns() != rows.rows) {
    high = Matrix<double>(units_.size(), rows.rows);
    if (formula_.degree > 1) low = high;
  }
  size_t term = 0;
  if (formula_.intercept) std::ranges::fill(high.Row(term++), 1.0);
  for (size_t input = 0; input <= formula_.inputs; ++input) {
    const size_t degree = input < formula_.inputs ? formula_.degree : 1;
    const double inverse_unit = 1 / units_[term];
    for (size_t i = 0; i < rows.rows; ++i) {
      dd_real value = high(term, i) = rows(i, input) * inverse_unit;
      for (size_t power = 1; power < degree; ++power) {
        value *= high(term, i);
        high(term + power, i) = value._hi();
        low(term + power, i) = value._lo();
      }
    }
    term += degree;
  }
}

void Regression::Absorb(MatrixView<const double> rows) {
  if (units_.empty()) ChooseUnits(rows);
  const size_t step = RowsPerFold(formula_.terms());
  Matrix<double> high;
  Matrix<double> low;
  for (size_t first = 0; first < rows.rows; first += step) {
    const auto fold = rows.Rows(first, std::min(step, rows.rows - first));
    Expand(fold, high, low);
    if (settings_.norm != 2) kept_.push_back(high);
    if (!use_products_) {
      Matrix<double> extended = triangle_;
      ExtendTriangle(extended.View(), high.View());
      use_products_ = settings_.solver == RegressionSolver::kAuto && !IsWellConditioned(extended);
      if (!use_products_) {
        triangle_ = std::move(extended);
        continue;
      }
      Expand(fold, high, low);
    }
    products_.Add(high.View(), low.View());
  }
}

LeastSquares Regression::Solve() const {
  const size_t size = units_.size();
  std::vector<double> penalties(size);
  for (size_t j = formula_.intercept ? 1 : 0; j + 1 < size; ++j) {
    penalties[j] = std::sqrt(settings_.ridge) / units_[j];
    RequireInRange(std::isfinite(penalties[j] * penalties[j]));
  }
  if (use_products_) {
    CrossProducts products = products_;
    for (size_t j = 0; j < size; ++j) products(j, j) += dd_real::sqr(penalties[j]);
    return settings_.solver == RegressionSolver::kNormal ? SolveNormalEquations(products)
                                                         : SolveInDoubleDouble(products, context_);
  }
  Matrix<double> triangle = triangle_;
  if (settings_.ridge > 0) {
    Matrix<double> rows(size, size);
    for (size_t j = 0; j < size; ++j) rows(j, j) = penalties[j];
    ExtendTriangle(triangle.View(), rows.View());
  }
  return settings_.solver == RegressionSolver::kSvd ? SolveBySvd(triangle) : SolveByQr(triangle);
}

// Moves from the least-squares solution, in the orthonormal basis Q = Z P L'^-1. Returns the norm.
double Regression::RefitInNorm(LeastSquares& fit) {
  const size_t terms = formula_.terms();
  Matrix<double> basis(rows_, fit.rank());
  std::vector<double> residuals;
  for (Matrix<double>& block : kept_) {
    for (size_t i = 0; i < block.columns(); ++i) {
      dd_real residual = block(terms, i);
      for (size_t k = 0; k < terms; ++k) {
        const size_t j = fit.order[k];
        const double value = block(j, i) / fit.lengths[j];
        residual -= dd_real::mul(value, fit.solution[j]);
        if (k < fit.rank()) basis(residuals.size(), k) = value;
      }
      residuals.push_back(to_double(residual));
    }
    block = {};
  }
  // A fit that is exact but for rounding is the best in every norm.
  if (VectorNorm(residuals, 2) <= 1e-15 * VectorNorm(fit.solution, 1) ||
      basis.rows() == fit.rank()) {
    return VectorNorm(residuals, settings_.norm);
  }
  SolveLower(fit.Triangle(), basis.View());
  NormFit search{basis.View(), std::move(residuals)};
  MinimiseNorm(search, settings_.norm, context_);
  SolveUpper(fit.Triangle(), search.shift);
  for (size_t k = 0; k < fit.rank(); ++k) fit.solution[fit.order[k]] += search.shift[k];
  return VectorNorm(search.residuals, settings_.norm);
}

LinearModel Regression::Fit() {
  if (absorbed_.valid()) absorbed_.get();
  const size_t terms = formula_.terms();
  Context{.threads = terms < 200 ? 1 : context_.threads}.LimitBlasThreads();
  Absorb(filling_.View().Rows(0, filled_));
  const bool triangle_has_rows = !use_products_ || triangle_(0, 0) != 0;
  if (triangle_has_rows) products_.Add(triangle_.View());
  for (size_t j = 0; j <= terms; ++j) RequireInRange(products_(j, j).isfinite());

  LeastSquares fit = Solve();
  if (fit.rank() == 0) throw InputError("every column to fit on is all zeros");
  LinearModel model{.rows = rows_,
                    .double_double = use_products_ && settings_.solver == RegressionSolver::kAuto};
  if (settings_.norm != 2) model.residual_norm = RefitInNorm(fit) * units_[terms];

  std::vector<double> scales(terms);
  std::vector<double> coefficients(terms);
  model.normal_equations = Matrix<double>(terms, terms + 1);
  for (size_t i = 0; i < terms; ++i) {
    scales[i] = fit.lengths[i] * units_[i];
    RequireInRange(std::isfinite(scales[i]));
    coefficients[i] = fit.solution[i] / fit.lengths[i];
    for (size_t j = 0; j <= terms; ++j) {
      model.normal_equations(i, j) = to_double(products_(i, j)) * units_[i] * units_[j];
    }
    if (i > 0 || !formula_.intercept) model.normal_equations(i, i) += settings_.ridge;
  }
  Describe(fit, scales, units_[terms], model);

  const double squares = products_.ResidualSquares(coefficients);
  if (settings_.norm == 2) model.residual_norm = std::sqrt(squares) * units_[terms];
  dd_real total = products_(terms, terms);
  if (formula_.intercept) total -= sqr(products_(0, terms)) / products_(0, 0);
  const bool varies = total > 1e-28 * products_(terms, terms);
  model.unexplained =
      varies ? squares / to_double(total) : std::numeric_limits<double>::quiet_NaN();
  return model;
}

}  // namespace rankfold
