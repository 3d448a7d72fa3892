// Readies a matrix A for the solvers, as B = (A - 1 c') / unit, where c is the mean row or zero.
// B is kept as a sparse matrix less an outer product, so it is never formed.
#pragma once

#include <span>
#include <vector>

#include "engine/base/team.h"
#include "engine/linalg/sparse.h"

namespace rankfold {

// B = S - p q'. In a team, S and p are this process's rows.
struct ShiftedView {
  SparseView<double> sparse;     // S
  std::span<const double> left;  // p; empty, like q, where nothing is taken away
  std::span<const double> right;
  double squares = 0;  // |B|_F^2
  size_t entries = 0;  // of all of S
  Shares panel_rows;   // of a panel that B multiplies, which has a row for each column, and padding
};

// Borrows A. Copies its values only where centring or their scale would cost accuracy.
class CenteredMatrix {
 public:
  CenteredMatrix(const SparseView<double>& matrix, bool center, const Context& context);
  CenteredMatrix(const CenteredMatrix&) = delete;
  CenteredMatrix& operator=(const CenteredMatrix&) = delete;

  const ShiftedView& view() const { return view_; }
  // B or B', whichever has fewer columns.
  const ShiftedView& tall() const { return tall_; }
  bool is_wide() const { return rows_ < view_.sparse.columns; }
  // Whether the values of tall() are other than A's.
  bool has_own_values() const { return is_wide() || filled_.rows() > 0 || !rescaled_.empty(); }
  const std::vector<double>& centroid() const { return centroid_; }
  double unit() const { return unit_; }

 private:
  void Center(const Team& team);
  void Rescale(const Team& team);
  void Turn(const Context& context);

  size_t rows_;  // of the whole team
  ShiftedView view_;
  ShiftedView tall_;
  std::vector<double> centroid_;
  double unit_ = 1;
  // What the views point to, besides A.
  SparseMatrix<double> filled_;
  std::vector<double> rescaled_;
  SparseMatrix<double> transposed_;
  std::vector<double> ones_;
  std::vector<double> shift_;
};

}  // namespace rankfold
