// The inner loops of the scan, each run with the widest instructions that the processor has.
#pragma once

#include <cstddef>
#include <span>

namespace rankfold {

// scores[i] *= scales[i].
void ScaleEach(std::span<const float> scales, std::span<float> scores);

// scores[i] *= scale.
void ScaleAll(float scale, std::span<float> scores);

// The greatest of the values, or minus infinity; and the greatest of their sizes, or 0.
float Largest(std::span<const float> values);
float LargestSize(std::span<const float> values);

// The first index from `first` on whose score is at least `threshold`, or the size.
size_t NextAtLeast(std::span<const float> scores, size_t first, float threshold);

}  // namespace rankfold
