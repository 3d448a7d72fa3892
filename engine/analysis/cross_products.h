// The sums X'X in double-double arithmetic, about 30 digits, at the speed of matrix products.
//
// A block of X is cut into slices X0 + X1 + X2, the first two of so few bits that BLAS sums their
// products without rounding. Only products with X2, which is 2^-44 of the whole, are rounded.
#pragma once

#include <qd/dd_real.h>

#include <span>
#include <vector>

#include "engine/linalg/matrix.h"

namespace rankfold {

class CrossProducts {
 public:
  explicit CrossProducts(size_t size) : size_(size), sums_(size * (size + 1) / 2) {}

  size_t size() const { return size_; }
  const dd_real& operator()(size_t i, size_t j) const { return sums_[Place(i, j)]; }
  dd_real& operator()(size_t i, size_t j) { return sums_[Place(i, j)]; }

  // Adds rows of X, which are the columns of high + low. `low` may be empty.
  void Add(MatrixView<const double> high, MatrixView<const double> low = {});

  // With y the last column and X the others, (X'y - X'X b, y'y - y'X b).
  std::vector<dd_real> Gradient(std::span<const double> coefficients) const;
  // |y - X b|^2.
  double ResidualSquares(std::span<const double> coefficients) const;

 private:
  static size_t Place(size_t i, size_t j) {
    return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j;
  }

  size_t size_;
  std::vector<dd_real> sums_;
};

}  // namespace rankfold
