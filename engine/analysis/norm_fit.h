// Minimises |r - Q d|_p over d, for a Q with orthonormal columns and p from 1 to infinity.
//
// Every answer is checked by duality: any u with Q'u = 0 shows that no d does better than
// r'u / |u|_q, where 1/p + 1/q = 1.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/matrix.h"

namespace rankfold {

inline constexpr double kInfinityNorm = std::numeric_limits<double>::infinity();

// Neither overflows nor underflows for a large p.
double VectorNorm(std::span<const double> values, double p);

// The search for d, from 0.
struct NormFit {
  MatrixView<const double> basis;  // Q
  std::vector<double> residuals;   // r - Q d
  std::vector<double> shift = std::vector<double>(basis.columns);

  // Q'u.
  std::vector<double> Gather(std::span<const double> values) const;
  // r - Q (d + length step).
  std::vector<double> ResidualsAfter(std::span<const double> step, double length = 1) const;
  void Move(std::span<const double> step, double length = 1);
  // The step that solves Q'W Q step = Q'u, for positive weights W.
  std::vector<double> WeightedStep(std::span<const double> weights,
                                   std::span<const double> values) const;
};

// The share of the objective by which an answer may miss the optimum.
inline constexpr double kNormGap = 1e-10;

// Throws Error if it cannot show that it reached the optimum.
void MinimiseNorm(NormFit& fit, double p, const Context& context);

// The norms 1 and infinity, as linear programs on Clp. Each is solved over a set of rows that grows
// until the other rows agree with the answer.
void MinimiseAbsoluteSum(NormFit& fit, const Context& context);
void MinimiseLargest(NormFit& fit, const Context& context);

}  // namespace rankfold
