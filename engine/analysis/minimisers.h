// What dependent columns leave open. Every minimiser of |y - X b| is b + n, with n in the null
// space of X, and the shortest is the projection of any of them on the row space.
//
// `scales` holds the length of each column of X in the user's units, in which "shortest" is meant.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/analysis/least_squares.h"
#include "engine/analysis/linear_model.h"
#include "engine/linalg/matrix.h"

namespace rankfold {

// One for each dimension of the null space.
std::vector<Dependence> FindDependences(const LeastSquares& fit, std::span<const double> scales);

// Projects each row of `coefficients` on the row space.
void MakeShortest(const LeastSquares& fit, std::span<const double> scales,
                  MatrixView<double> coefficients);

}  // namespace rankfold
