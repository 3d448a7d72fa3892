#include "engine/analysis/cross_products.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "engine/linalg/dense.h"

namespace rankfold {
namespace {

constexpr size_t kSliceRows = 512;
using Slices = std::array<Matrix<double>, 3>;

// Adding and then subtracting 1.5 x 2^(52 + e) rounds a number to a multiple of 2^e.
void Slice(std::span<const double> values, size_t term, Slices& slices) {
  const int bits = (53 - static_cast<int>(std::bit_width(values.size() - 1))) / 2;
  double largest = 0;
// NOLINTBEGIN(modernize-loop-convert): OpenMP needs an index
#pragma omp simd reduction(max : largest)
  for (size_t i = 0; i < values.size(); ++i) largest = std::max(largest, std::abs(values[i]));
  // NOLINTEND(modernize-loop-convert)
  int exponent = 0;
  std::frexp(largest, &exponent);
  const double coarse = std::ldexp(1.5, 52 + exponent - bits);
  const double fine = std::ldexp(coarse, -bits);
  double* first = &slices[0](term, 0);
  double* second = &slices[1](term, 0);
  double* third = &slices[2](term, 0);
#pragma omp simd
  for (size_t i = 0; i < values.size(); ++i) {
    first[i] = (values[i] + coarse) - coarse;
    const double rest = values[i] - first[i];
    second[i] = (rest + fine) - fine;
    third[i] = rest - second[i];
  }
}

// Adds S'S for a product of one slice, else S'T + T'S.
void AddSliceProduct(const Matrix<double>& product, bool same, CrossProducts& sums) {
  for (size_t i = 0; i < sums.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) {
      sums(i, j) += product(i, j);
      if (!same) sums(i, j) += product(j, i);
    }
  }
}

}  // namespace

void CrossProducts::Add(MatrixView<const double> high, MatrixView<const double> low) {
  Matrix<double> product(size_, size_);
  Slices slices;
  for (size_t first = 0; first < high.columns; first += kSliceRows) {
    const size_t count = std::min(kSliceRows, high.columns - first);
    if (slices[0].columns() != count) slices.fill(Matrix<double>(size_, count));
    for (size_t term = 0; term < size_; ++term) {
      Slice(high.Row(term).subspan(first, count), term, slices);
      if (low.rows == 0) continue;
      for (size_t i = 0; i < count; ++i) slices[2](term, i) += low(term, first + i);
    }
    for (size_t left = 0; left < slices.size(); ++left) {
      for (size_t right = 0; right <= left; ++right) {
        Gemm(slices[left], slices[right], product.View(), {.transpose_right = true});
        AddSliceProduct(product, left == right, *this);
      }
    }
  }
}

std::vector<dd_real> CrossProducts::Gradient(std::span<const double> coefficients) const {
  std::vector<dd_real> gradient(size_);
  for (size_t i = 0; i < size_; ++i) {
    gradient[i] = (*this)(i, size_ - 1);
    for (size_t j = 0; j + 1 < size_; ++j) gradient[i] -= (*this)(i, j) * coefficients[j];
  }
  return gradient;
}

double CrossProducts::ResidualSquares(std::span<const double> coefficients) const {
  const std::vector<dd_real> gradient = Gradient(coefficients);
  dd_real sum = gradient.back();
  for (size_t i = 0; i + 1 < size_; ++i) sum -= gradient[i] * coefficients[i];
  return std::max(0.0, to_double(sum));
}

}  // namespace rankfold
