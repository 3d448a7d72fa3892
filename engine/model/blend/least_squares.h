// Confidence-weighted alternating least squares. It lowers
//
//   sum over all pairs of (1 + c) (p - x'y)^2 + ridge (|X|^2 + |Y|^2)
//
// where an absent pair has c = p = 0, and an entry of strength w has
// c = confidence w focus(user) / reach(item) and (1 + c) p = c + w. In a team, each process
// solves its share of one side, given all the vectors of the other.
#pragma once

#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/matrix.h"
#include "engine/linalg/svd.h"
#include "engine/model/blend/evidence.h"

namespace rankfold::blend {

struct LeastSquaresOptions {
  size_t factors = 64;  // a multiple of RowSystem::kWidthStep
  double confidence = 10;
  double ridge = 50;
  uint64_t seed = 1;

  bool operator==(const LeastSquaresOptions&) const = default;
  static LeastSquaresOptions From(const BlendSettings& settings, uint64_t seed) {
    return {static_cast<size_t>(settings.factors), settings.confidence, settings.ridge, seed};
  }
};

// In the basis where Y'Y + ridge is I, so that a user's x solves a RowSystem, and X'X + ridge is
// diagonal, so that an item's y does too, after scaling.
struct LeastSquaresFit {
  Matrix<float> items;             // Y
  std::vector<double> item_prior;  // that diagonal
  double sweep_seconds = 0;        // the mean time to update every user and every item
};

// Starts from the leading vectors of `svd`, which Evidence::Decompose made.
LeastSquaresFit FitLeastSquares(const Evidence& evidence, const Svd& svd,
                                const LeastSquaresOptions& options, const Context& context);

}  // namespace rankfold::blend
