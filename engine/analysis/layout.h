// Lays points out in the plane so that those with a high cosine lie close together.
//
// It starts from the two leading principal components. Then, much as in LargeVis, stochastic steps
// raise log p for pairs of neighbours and log(1 - p) for random pairs, where p = 1 / (1 + d^2) at
// the distance d. Only nearness has a meaning: the axes and the gaps between groups have none.
#pragma once

#include <array>
#include <vector>

#include "engine/linalg/matrix.h"

namespace rankfold {

using PlanePoint = std::array<float, 2>;

// One point for each row, which must have length 1. Both coordinates lie in [-1, 1], and the same
// rows give the same points. Time and memory grow with the square of the rows.
std::vector<PlanePoint> LayOutInPlane(MatrixView<const float> directions);

}  // namespace rankfold
