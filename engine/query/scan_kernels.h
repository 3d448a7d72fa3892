// The inner loops of the scan, each run with the widest instructions that the processor has.
#pragma once

#include <cstddef>
#include <span>

#include "engine/linalg/matrix.h"

namespace rankfold {

// products = rows x, summed in any order.
void MultiplyVector(MatrixView<const float> rows, std::span<const float> x,
                    std::span<float> products);

// scores[i] *= scales[i].
void ScaleEach(std::span<const float> scales, std::span<float> scores);

// The first index from `first` on whose score is at least `threshold`, or the size.
size_t NextAtLeast(std::span<const float> scores, size_t first, float threshold);

}  // namespace rankfold
