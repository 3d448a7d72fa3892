// Fits y ~ X b to rows that arrive one at a time, by minimising |y - X b|_p^2 + ridge |b|^2.
// The terms of X are an intercept, which ridge spares, and then the powers of each input in turn.
//
// In the norm 2 memory does not depend on the rows: each block of them is folded into the triangle
// of a QR factorisation, or into X'X. Other norms keep the rows.
#pragma once

#include <cstdint>
#include <future>
#include <span>
#include <vector>

#include "engine/analysis/cross_products.h"
#include "engine/analysis/least_squares.h"
#include "engine/analysis/linear_model.h"
#include "engine/base/context.h"
#include "engine/linalg/matrix.h"

namespace rankfold {

class Regression {
 public:
  // Ridge needs the norm 2. `context` must outlive this.
  Regression(const Formula& formula, const RegressionSettings& settings, const Context& context);

  // The inputs and then y, all finite.
  void Add(std::span<const double> row);
  int64_t rows() const { return rows_; }
  // Call it once, after at least one row.
  LinearModel Fit();

 private:
  void HandOver();
  void ChooseUnits(MatrixView<const double> rows);
  void Expand(MatrixView<const double> rows, Matrix<double>& high, Matrix<double>& low) const;
  void Absorb(MatrixView<const double> rows);
  LeastSquares Solve() const;
  double RefitInNorm(LeastSquares& fit);

  Formula formula_;
  RegressionSettings settings_;
  const Context& context_;
  int64_t rows_ = 0;

  // One block is absorbed on another thread while the next is filled.
  Matrix<double> filling_;
  Matrix<double> absorbing_;
  size_t filled_ = 0;

  // All that follows is of [X y] divided by a power of two for each column, so that squares of
  // very large or small numbers stay in range.
  std::vector<double> units_;
  Matrix<double> triangle_;
  CrossProducts products_;  // of the rows that are not in the triangle
  bool use_products_;
  std::vector<Matrix<double>> kept_;

  std::future<void> absorbed_;  // last, so that it is waited for before the rest is destroyed
};

}  // namespace rankfold
