#include "engine/analysis/norm_fit.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"

namespace rankfold {
namespace {

// The sum of (r^2 + smoothing^2)^(exponent / 2), with r in units of the largest residual. Newton's
// method crawls where |r|^p is nearly a corner, so it follows a path of these towards the real one.
struct Penalty {
  double exponent = 2;
  double smoothing = 0;
  double unit = 1;

  double Square(double residual) const {
    return residual / unit * (residual / unit) + smoothing * smoothing;
  }

  double Sum(std::span<const double> residuals) const {
    double sum = 0;
    for (const double residual : residuals) sum += std::pow(Square(residual), exponent / 2);
    return sum;
  }
};

struct NewtonStep {
  std::vector<double> step;
  double gain = 0;           // by how much the whole step lowers the penalty, to first order
  double penalty = 0;        // before it
  std::vector<double> dual;  // the slopes after it, to first order, for which Q'u = 0
};

NewtonStep FindNewtonStep(const NormFit& fit, const Penalty& penalty) {
  const size_t rows = fit.residuals.size();
  NewtonStep newton{.dual = std::vector<double>(rows)};
  std::vector<double> curvatures(rows);
  for (size_t i = 0; i < rows; ++i) {
    const double residual = fit.residuals[i] / penalty.unit;
    const double square = std::max(penalty.Square(fit.residuals[i]), 1e-100);
    const double power = std::pow(square, penalty.exponent / 2 - 1);
    newton.penalty += power * square;
    newton.dual[i] = power * residual;
    // The floor keeps Q'W Q definite when a large exponent leaves few rows that count.
    curvatures[i] = std::max(power * (1 + (penalty.exponent - 2) * residual * residual / square),
                             1e-13 * penalty.exponent);
  }
  newton.step = fit.WeightedStep(curvatures, newton.dual);
  for (size_t i = 0; i < rows; ++i) {
    const double change = Dot(fit.basis.Row(i), std::span<const double>(newton.step));
    newton.gain += penalty.exponent * newton.dual[i] * change;
    newton.dual[i] -= curvatures[i] * change;
  }
  for (double& value : newton.step) value *= penalty.unit;
  return newton;
}

double DualityGap(const NormFit& fit, std::vector<double> dual, double p) {
  const std::vector<double> error = fit.Gather(dual);
  double bound = 0;
  for (size_t i = 0; i < dual.size(); ++i) {
    dual[i] -= Dot(fit.basis.Row(i), std::span<const double>(error));
    bound += dual[i] * fit.residuals[i];
  }
  return 1 - bound / VectorNorm(dual, p / (p - 1)) / VectorNorm(fit.residuals, p);
}

// False if no part of the step helps.
bool Descend(NormFit& fit, const Penalty& penalty, const NewtonStep& newton) {
  for (int halvings = 0; halvings < 50; ++halvings) {
    const double length = std::ldexp(1, -halvings);
    const double sum = penalty.Sum(fit.ResidualsAfter(newton.step, length));
    if (sum < newton.penalty - 0.25 * length * newton.gain) {
      fit.Move(newton.step, length);
      return true;
    }
  }
  return false;
}

}  // namespace

double VectorNorm(std::span<const double> values, double p) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  if (p == kInfinityNorm || largest == 0) return largest;
  double sum = 0;
  for (const double value : values) sum += std::pow(std::abs(value) / largest, p);
  return largest * std::pow(sum, 1 / p);
}

std::vector<double> NormFit::Gather(std::span<const double> values) const {
  std::vector<double> sum(basis.columns);
  Gemm<double>({values.data(), 1, values.size(), values.size()}, basis,
               {sum.data(), 1, sum.size(), sum.size()});
  return sum;
}

std::vector<double> NormFit::ResidualsAfter(std::span<const double> step, double length) const {
  std::vector<double> after = residuals;
  for (size_t i = 0; i < after.size(); ++i) after[i] -= length * Dot(basis.Row(i), step);
  return after;
}

void NormFit::Move(std::span<const double> step, double length) {
  residuals = ResidualsAfter(step, length);
  for (size_t j = 0; j < shift.size(); ++j) shift[j] += length * step[j];
}

std::vector<double> NormFit::WeightedStep(std::span<const double> weights,
                                          std::span<const double> values) const {
  Matrix<double> hessian(basis.columns, basis.columns);
  Matrix<double> weighted(1024, basis.columns);
  for (size_t first = 0; first < basis.rows; first += weighted.rows()) {
    const auto block = basis.Rows(first, std::min(weighted.rows(), basis.rows - first));
    for (size_t i = 0; i < block.rows; ++i) {
      for (size_t j = 0; j < block.columns; ++j) weighted(i, j) = weights[first + i] * block(i, j);
    }
    Gemm(weighted.View().Rows(0, block.rows), block, hessian.View(),
         {.transpose_left = true, .beta = 1});
  }
  for (size_t j = 0; j < basis.columns; ++j) hessian(j, j) *= 1 + 1e-14;
  if (!CholeskyFactor(hessian.View())) throw Error("a weighted least-squares step failed");
  std::vector<double> step = Gather(values);
  CholeskySolve<double>(hessian, step);
  return step;
}

void MinimiseNorm(NormFit& fit, double p, const Context& context) {
  if (p == 1) return MinimiseAbsoluteSum(fit, context);
  if (p == kInfinityNorm) return MinimiseLargest(fit, context);
  Penalty penalty{.exponent = std::min(p, 4.0), .smoothing = p < 2 ? 0.01 : 0};
  for (int iteration = 0; iteration < 1000; ++iteration) {
    context.CheckCancelled();
    penalty.unit = VectorNorm(fit.residuals, kInfinityNorm);
    const NewtonStep newton = FindNewtonStep(fit, penalty);
    const bool optimal = DualityGap(fit, newton.dual, p) <= kNormGap;
    const bool moved = Descend(fit, penalty, newton);
    // Near the optimum the objective is flat, so the coefficients need a step or two more.
    if (optimal && (!moved || newton.gain < 1e-13 * newton.penalty)) return;
    if (!moved || newton.gain < (p < 2 ? 1e-3 * penalty.smoothing : 0.1) * newton.penalty) {
      penalty.exponent = std::min(p, 2 * penalty.exponent);
      if (penalty.smoothing > 1e-13) penalty.smoothing /= 10;
    }
  }
  throw Error("the fit in the norm {} did not reach its optimum; use --norm {}", p,
              p < 2 ? "1" : "inf");
}

}  // namespace rankfold
