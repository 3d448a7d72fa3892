// The Gram operator G = B'B / |B|_F^2, which is all that the solvers see of a matrix. Its
// eigenvalues add up to 1. G X is one pass over the rows b of B, adding b'(b X), so that each row
// is read once and B'B is never formed. In a team, each process passes over its own rows of B: it
// gathers X, and the sum of the results is scattered. That moves the bytes of one all-reduce of X.
#pragma once

#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/centered.h"
#include "engine/linalg/panel.h"

namespace rankfold {

// For float and double. The same number of threads gives the same bytes.
template <class T>
class GramOperator {
 public:
  // Borrows its arguments. B is not zero. `singles`, if given, are the values of S as floats.
  GramOperator(const ShiftedView& matrix, const Context& context,
               std::span<const float> singles = {});

  // The columns of B, padded with columns of zeros to whole panels.
  size_t size() const { return PaddedToPanels(matrix_.sparse.columns); }

  // Y = G X, for this process's ShiftedView::panel_rows of panels or single columns, with no gap
  // between the rows.
  void Apply(MatrixView<const T> x, MatrixView<T> y);

 private:
  void ApplyOwnRows(MatrixView<const T> x, MatrixView<T> y);
  void Gather(MatrixView<T> y, bool first_round);

  const ShiftedView& matrix_;
  const Context& context_;
  Matrix<T> converted_;  // the values, where T is not double and they were not given
  SparseView<T> sparse_;
  std::vector<size_t> cuts_;  // the rows of each part in each round
  std::vector<Panel<T>> partial_sums_;
  Matrix<T> whole_;  // in a team, room for all of X and all of Y
};

// Replaces each panel X by B X. In a team, both are this process's rows.
void MultiplyShifted(const ShiftedView& matrix, std::span<Panel<double>> panels,
                     const Context& context);

}  // namespace rankfold
