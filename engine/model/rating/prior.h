// Learns the Gaussian N(B'f, P) that one side's vectors x are drawn from, given their features f.
//
// B is the ridge regression of E[x] on f. With S the mean square of E[x] - B'f and C the mean
// posterior covariance, the best P satisfies P - C = S. The usual step P = S + C creeps when most
// rows have few ratings, so the step is P = T S T', where T (P - C) T' = P for the old P.
#pragma once

#include <cstddef>

#include "engine/linalg/matrix.h"
#include "engine/model/rating/belief.h"
#include "engine/model/rating/features.h"
#include "engine/model/rating/rating_model.h"

namespace rankfold {

inline MatrixView<const float> CoefficientsOf(const RatingPrior& prior) {
  const size_t width = prior.coefficients.size() / kFeatures;
  return {prior.coefficients.data(), kFeatures, width, width};
}

// Sums over the rows of one side that have ratings.
struct PriorSums {
  MatrixView<const double> features;  // f f'
  MatrixView<const double> cross;     // f E[x]'
  MatrixView<const double> means;     // E[x] E[x]'
  MatrixView<const double> moments;   // E[x x']
};

// These two set the coefficients and the precision.
void StartPrior(RatingSide side, size_t width, RatingPrior& prior);
void ImprovePrior(RatingSide side, const PriorSums& sums, RatingPrior& prior);

}  // namespace rankfold
