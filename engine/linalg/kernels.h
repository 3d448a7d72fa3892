// Vector primitives, each run with the widest instructions that the processor has.
#pragma once

#include <span>

#include "engine/linalg/matrix.h"
#include "engine/linalg/sparse.h"

namespace rankfold {

// x'y, for spans of one length.
float Dot(std::span<const float> x, std::span<const float> y);
double Dot(std::span<const double> x, std::span<const double> y);

// y += alpha x.
void Axpy(float alpha, std::span<const float> x, std::span<float> y);
void Axpy(double alpha, std::span<const double> x, std::span<double> y);

// y += the sum of alphas[i] xs[i], in that order. Each of xs is as long as y.
void AddMultiples(std::span<const float> alphas, std::span<const float* const> xs,
                  std::span<float> y);

// Writes the positions and the values of the elements that are not 0, and returns their number. It
// may write kGatherSlack elements past those.
inline constexpr size_t kGatherSlack = 16;
size_t GatherNonZeros(std::span<const float> dense, uint32_t* positions, float* values);

// result = row X: the rows of X that `row` names, weighted by its values and added up.
void MultiplyRow(SparseRow<float> row, MatrixView<const float> x, std::span<float> result);
void MultiplyRow(SparseRow<double> row, MatrixView<const double> x, std::span<double> result);

}  // namespace rankfold
