// A tall matrix Q stored as panels of 16 columns, so that a row of a float panel is one cache line,
// and the products that keep such a matrix orthonormal. BLAS is several times slower on this shape.
// The same number of threads gives the same bytes. In a team, each process has some of the rows of
// every panel, and all have the same coefficients.
#pragma once

#include <span>
#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/matrix.h"
#include "engine/linalg/panel_kernels.h"
#include "engine/linalg/random.h"

namespace rankfold {

// kPanelWidth columns, and a multiple of kPanelWidth rows.
template <class T>
using Panel = Matrix<T>;

constexpr size_t PanelsFor(size_t columns) { return (columns + kPanelWidth - 1) / kPanelWidth; }
constexpr size_t PaddedToPanels(size_t count) { return PanelsFor(count) * kPanelWidth; }

// How a panel W splits into a part inside a basis Q and a remainder: W = Q H + R.
struct PanelSplit {
  Matrix<double> coefficients;  // H
  Matrix<double> remainder;     // R'R
};

// For float and double.
template <class T>
class PanelAlgebra {
 public:
  using Basis = std::span<const Panel<T>>;

  explicit PanelAlgebra(const Context& context) : context_(context) {}

  // Q'W.
  Matrix<double> Inner(Basis basis, const Panel<T>& panel) const;
  // The lower triangle of Q'Z, for as many panels of Z as of Q.
  Matrix<double> LowerInner(Basis basis, Basis others) const;
  // W -= Q H.
  void Subtract(Basis basis, MatrixView<const double> coefficients, Panel<T>& panel) const;
  // W -= Q Q'W. Returns Q'W.
  Matrix<double> Project(Basis basis, Panel<T>& panel) const;
  // Overwrites the leading panels of Q with Q C, padded with columns of zeros.
  void Rotate(std::span<Panel<T>> basis, MatrixView<const double> coefficients) const;
  // Replaces W by orthonormal columns that are orthogonal to Q and span R, with random directions
  // where R has fewer than 16. Q is orthonormal, and leaves room for them.
  PanelSplit Orthonormalize(Basis basis, Panel<T>& panel, Random& random) const;

 private:
  // Enough parts to occupy the threads, but none too small to repay waking one.
  size_t Parts(size_t rows, size_t products) const;
  template <class Body>
  void ForChunks(size_t rows, size_t chunk, size_t parts, const Body& body) const;

  const Context& context_;
  PanelKernels<T> kernels_ = ChoosePanelKernels<T>();
};

}  // namespace rankfold
