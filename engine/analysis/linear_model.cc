#include "engine/analysis/linear_model.h"

#include <boost/math/special_functions/beta.hpp>

#include <cmath>
#include <limits>

#include "engine/base/error.h"

namespace rankfold {
namespace {

// The chance that Fisher's F is above `statistic`. With one numerator degree, F is Student's t^2.
double UpperTailOfF(double statistic, double numerator_degrees, double denominator_degrees) {
  if (std::isnan(statistic) || numerator_degrees == 0) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  return boost::math::ibeta(
      denominator_degrees / 2, numerator_degrees / 2,
      denominator_degrees / (denominator_degrees + numerator_degrees * statistic));
}

}  // namespace

double Formula::Predict(std::span<const double> coefficients, std::span<const double> row) const {
  const size_t first = intercept ? 1 : 0;
  double sum = intercept ? coefficients[0] : 0;
  for (size_t input = 0; input < inputs; ++input) {
    double polynomial = 0;
    for (size_t power = degree; power-- > 0;) {
      polynomial = (polynomial + coefficients[first + input * degree + power]) * row[input];
    }
    sum += polynomial;
  }
  return sum;
}

void CheckSettings(const RegressionSettings& settings) {
  if (!(settings.norm >= 1) || (settings.norm > 1e6 && std::isfinite(settings.norm))) {
    throw UsageError("--norm is '{}', but must be inf or a number from 1 to 1000000",
                     settings.norm);
  }
  if (settings.norm != 2 && settings.ridge > 0) throw UsageError("--ridge needs --norm 2");
}

Inference Infer(const LinearModel& model, bool intercept) {
  Inference tests{.degrees_of_freedom = model.rows - static_cast<int64_t>(model.rank)};
  const auto residual_degrees = static_cast<double>(tests.degrees_of_freedom);
  const auto model_degrees = static_cast<double>(model.rank - (intercept ? 1 : 0));
  tests.residual_standard_error = model.residual_norm / std::sqrt(residual_degrees);
  tests.adjusted_r_squared = 1 - model.unexplained * (1 + model_degrees / residual_degrees);
  tests.f_statistic = std::max(1 / model.unexplained - 1, 0.0) * residual_degrees / model_degrees;
  tests.f_p_value = UpperTailOfF(tests.f_statistic, model_degrees, residual_degrees);
  for (size_t j = 0; j < model.coefficients.size(); ++j) {
    tests.standard_errors.push_back(tests.residual_standard_error * model.error_factors[j]);
    const double t = tests.t_values.emplace_back(model.coefficients[j] / tests.standard_errors[j]);
    tests.p_values.push_back(UpperTailOfF(t * t, 1, residual_degrees));
  }
  return tests;
}

}  // namespace rankfold
