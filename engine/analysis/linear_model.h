// What a regression is asked for, and what it finds.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "engine/linalg/matrix.h"

namespace rankfold {

// The terms are 1, x, ..., x^degree, z, ..., z^degree for the inputs x and z.
struct Formula {
  size_t inputs = 1;
  size_t degree = 1;
  bool intercept = true;

  size_t terms() const { return inputs * degree + (intercept ? 1 : 0); }
  double Predict(std::span<const double> coefficients, std::span<const double> row) const;
};

// kAuto is QR while the rows are well-conditioned, and double-double sums from then on.
enum class RegressionSolver { kAuto, kQr, kNormal, kSvd };
constexpr std::array<std::string_view, 4> EnumNames(RegressionSolver /*unused*/) {
  return {"auto", "qr", "normal", "svd"};
}

struct RegressionSettings {
  RegressionSolver solver = RegressionSolver::kAuto;
  double ridge = 0;
  double norm = 2;  // from 1 to infinity
};

// Throws UsageError for a norm out of range, or ridge with a norm other than 2.
void CheckSettings(const RegressionSettings& settings);

// Column `term` is a sum of multiples of others, which are the earliest that will do.
struct Dependence {
  size_t term = 0;
  std::vector<size_t> others;
  std::vector<double> multiples;
};

// With ridge, the rank, condition number and dependences are those of X over sqrt(ridge) I.
struct LinearModel {
  std::vector<double> coefficients;  // the shortest minimiser
  int64_t rows = 0;
  size_t rank = 0;
  std::vector<Dependence> dependences;  // one for each dimension of the null space
  double condition_number = 0;          // sigma(1) / sigma(rank)
  bool double_double = false;           // whether kAuto needed it
  double residual_norm = 0;             // in the norm that was minimised
  double unexplained = 0;  // |y - X b|^2 / |y|^2, with y less its mean if there is an intercept
  std::vector<double> error_factors;  // the square roots of the diagonal of (X'X)^+
  Matrix<double> normal_equations;    // [X'X + ridge I, X'y]
};

// The classical tests, which hold for plain least squares with independent Gaussian errors.
struct Inference {
  int64_t degrees_of_freedom = 0;
  double residual_standard_error = 0;
  double adjusted_r_squared = 0;
  double f_statistic = 0;
  double f_p_value = 0;
  std::vector<double> standard_errors;
  std::vector<double> t_values;
  std::vector<double> p_values;

  static void Fields(auto& self, auto&& visit) {
    visit(self.standard_errors, {.name = "standard_errors", .help = "of each coefficient"});
    visit(self.t_values, {.name = "t_values", .help = "each coefficient over its standard error"});
    visit(self.p_values, {.name = "p_values", .help = "two-sided, that a coefficient is 0"});
    visit(self.degrees_of_freedom, {.name = "degrees_of_freedom", .help = "rows less rank"});
    visit(self.residual_standard_error,
          {.name = "residual_standard_error", .help = "the estimate of the noise"});
    visit(self.adjusted_r_squared,
          {.name = "adjusted_r_squared", .help = "R squared, allowing for the number of terms"});
    visit(self.f_statistic, {.name = "f_statistic", .help = "against the intercept alone"});
    visit(self.f_p_value, {.name = "f_p_value", .help = "the p value of F"});
  }
};

// Needs more rows than the rank. What is undefined, such as 0 / 0, is not a number.
Inference Infer(const LinearModel& model, bool intercept);

}  // namespace rankfold
