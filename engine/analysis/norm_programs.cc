// The norms 1 and infinity, each as the dual linear program, which has a constraint for each column
// of Q and a variable for each row. The step d is read from the prices of the constraints.
#include <Clp_C_Interface.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>

#include "engine/analysis/norm_fit.h"
#include "engine/base/error.h"

namespace rankfold {
namespace {

// Maximises gains'u subject to columns' u = totals and lowest <= u <= highest.
struct Program {
  std::vector<double> columns;  // one after another
  std::vector<double> gains;
  std::vector<double> totals;
  double lowest = 0;
  double highest = std::numeric_limits<double>::max();
};

// The prices of the constraints, or nothing if they cannot be met. Clp's tolerances are absolute,
// so gains are given in units of `typical_gain`.
std::optional<std::vector<double>> SolveProgram(Program program, double typical_gain) {
  const int height = static_cast<int>(program.totals.size());
  const int width = static_cast<int>(program.gains.size());
  if (program.columns.size() > std::numeric_limits<int>::max()) {
    throw Error("the table is too large for a linear program; use --norm 2");
  }
  std::vector<int> starts(width + 1);
  std::vector<int> indices(program.columns.size());
  for (int i = 0; i <= width; ++i) starts[i] = i * height;
  for (int i = 0; i < starts.back(); ++i) indices[i] = i % height;
  if (typical_gain == 0) typical_gain = 1;
  for (double& gain : program.gains) gain /= -typical_gain;
  const std::vector<double> lowest(width, program.lowest);
  const std::vector<double> highest(width, program.highest);

  const std::unique_ptr<Clp_Simplex, decltype(&Clp_deleteModel)> model(Clp_newModel(),
                                                                       Clp_deleteModel);
  Clp_setLogLevel(model.get(), 0);
  Clp_loadProblem(model.get(), width, height, starts.data(), indices.data(), program.columns.data(),
                  lowest.data(), highest.data(), program.gains.data(), program.totals.data(),
                  program.totals.data());
  Clp_scaling(model.get(), 0);
  Clp_setPrimalTolerance(model.get(), 1e-10);
  Clp_setDualTolerance(model.get(), 1e-11);
  Clp_dual(model.get(), 0);
  if (Clp_isProvenOptimal(model.get()) == 0) return std::nullopt;
  std::vector<double> prices(height);
  for (int j = 0; j < height; ++j) prices[j] = -typical_gain * Clp_getRowPrice(model.get())[j];
  return prices;
}

// The `count` rows with the smallest residuals, or the largest, in no order.
std::vector<size_t> ExtremeRows(const std::vector<double>& residuals, size_t count, bool largest) {
  std::vector<size_t> rows(residuals.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (count >= rows.size()) return rows;
  const double sign = largest ? -1 : 1;
  std::nth_element(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(count), rows.end(),
                   [&](size_t a, size_t b) {
                     return sign * std::abs(residuals[a]) < sign * std::abs(residuals[b]);
                   });
  rows.resize(count);
  return rows;
}

double MedianSize(const std::vector<double>& residuals) {
  double median = 0;
  for (const size_t i : ExtremeRows(residuals, residuals.size() / 2 + 1, false)) {
    median = std::max(median, std::abs(residuals[i]));
  }
  return median;
}

// Brings the entries of Q near 1.
double BasisScale(const NormFit& fit) { return std::sqrt(static_cast<double>(fit.basis.rows)); }

// Reweighted least squares comes near enough to tell the sign of most residuals.
void ApproachAbsoluteSum(NormFit& fit, const Context& context) {
  const double least = 1e-12 * VectorNorm(fit.residuals, 2);
  std::vector<double> weights(fit.residuals.size());
  std::vector<double> signs(weights.size());
  for (int round = 0; round < 30; ++round) {
    context.CheckCancelled();
    const double floor = std::max(least, 1e-4 * MedianSize(fit.residuals));
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i] = 1 / std::max(floor, std::abs(fit.residuals[i]));
      signs[i] = weights[i] * fit.residuals[i];
    }
    const std::vector<double> step = fit.WeightedStep(weights, signs);
    fit.Move(step);
    if (VectorNorm(step, 2) < 10 * floor * BasisScale(fit)) return;
  }
}

// Solves max r'u with Q'u = 0 and |u| <= 1, where u is the sign of r outside `rows`. True if those
// residuals keep their signs, so that the answer holds for all rows.
bool SolveAbsoluteSum(NormFit& fit, const std::vector<size_t>& rows) {
  const double scale = BasisScale(fit);
  std::vector<double> signs(fit.residuals.size());
  for (size_t i = 0; i < signs.size(); ++i) signs[i] = fit.residuals[i] < 0 ? -1 : 1;
  Program program{.lowest = -1, .highest = 1};
  for (const size_t i : rows) {
    signs[i] = 0;
    program.gains.push_back(fit.residuals[i]);
    for (const double value : fit.basis.Row(i)) program.columns.push_back(scale * value);
  }
  for (const double total : fit.Gather(signs)) program.totals.push_back(-scale * total);
  const double inside = VectorNorm(program.gains, 1);
  std::optional<std::vector<double>> step =
      SolveProgram(std::move(program), inside / static_cast<double>(rows.size()));
  if (!step) return false;
  const std::vector<double> after = fit.ResidualsAfter(*step, scale);
  double gap = 0;
  for (size_t i = 0; i < signs.size(); ++i) gap += std::max(0.0, -2 * signs[i] * after[i]);
  const bool optimal = gap <= kNormGap * inside;
  if (optimal || VectorNorm(after, 1) < VectorNorm(fit.residuals, 1)) fit.Move(*step, scale);
  return optimal;
}

}  // namespace

void MinimiseAbsoluteSum(NormFit& fit, const Context& context) {
  ApproachAbsoluteSum(fit, context);
  // Wild rows stay out at first, as they would drown the others in Clp's tolerances.
  const double wild = 1e3 * MedianSize(fit.residuals);
  const size_t tame = std::count_if(fit.residuals.begin(), fit.residuals.end(),
                                    [&](double residual) { return std::abs(residual) <= wild; });
  for (size_t count = std::min(tame, 1000 + 50 * fit.basis.columns);; count *= 3) {
    context.CheckCancelled();
    if (SolveAbsoluteSum(fit, ExtremeRows(fit.residuals, count, false))) return;
    if (count >= fit.basis.rows) throw Error("the linear program for the norm 1 was not solved");
  }
}

// Solves max r'(u - v) with Q'(u - v) = 0, sum(u + v) = 1 and u, v >= 0. The last price is the
// largest residual in the chosen rows, and so a lower bound for all of them.
void MinimiseLargest(NormFit& fit, const Context& context) {
  const double scale = BasisScale(fit);
  std::vector<size_t> rows;
  for (size_t known = 0;; known = rows.size()) {
    context.CheckCancelled();
    const std::vector<size_t> worst = ExtremeRows(fit.residuals, 100 + 5 * fit.basis.columns, true);
    rows.insert(rows.end(), worst.begin(), worst.end());
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    Program program{.totals = std::vector<double>(fit.basis.columns)};
    program.totals.push_back(1);
    for (const size_t i : rows) {
      for (const double sign : {1, -1}) {
        program.gains.push_back(sign * fit.residuals[i]);
        for (const double value : fit.basis.Row(i)) program.columns.push_back(sign * scale * value);
        program.columns.push_back(1);
      }
    }
    const auto prices = SolveProgram(std::move(program), VectorNorm(fit.residuals, kInfinityNorm));
    if (!prices) break;
    fit.Move(std::span(*prices).first(fit.basis.columns), scale);
    if ((1 - kNormGap) * VectorNorm(fit.residuals, kInfinityNorm) <= prices->back()) return;
    if (rows.size() == known) break;
  }
  throw Error("the linear program for the norm inf was not solved");
}

}  // namespace rankfold
