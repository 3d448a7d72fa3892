// Checks singular vectors against the matrix itself, in double, whichever solver made them.
#pragma once

#include <optional>
#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/centered.h"
#include "engine/linalg/solvers.h"

namespace rankfold {

// Makes the vectors exactly orthonormal, and replaces each value by l = v'Gv, for the Gram operator
// G of `matrix`. Returns |G v - l v| / l for each pair, which is |A'u - s v| / s for u = A v / s;
// or nothing if the vectors were far from orthonormal. With `decouple`, it first rotates them so
// that V'GV is diagonal and its values fall. The u are then orthonormal too, and since each
// residual lies among the directions of smaller values, those of the u are no larger.
std::optional<std::vector<double>> MeasureResiduals(const ShiftedView& matrix,
                                                    EigenSolution<double>& solution, bool decouple,
                                                    const Context& context);

}  // namespace rankfold
