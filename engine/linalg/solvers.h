// Solvers for the leading eigenpairs G v = l v of a positive semidefinite operator. With a Gram
// operator, v is a singular vector and l is the square of its singular value.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include "engine/base/team.h"
#include "engine/linalg/panel.h"

namespace rankfold {

// An eigenvalue under this share of the largest counts as zero.
constexpr double kZeroEigenvalue = 1e-12;

// Rounding in T leaves residuals of about this share of the largest eigenvalue.
template <class T>
constexpr double kResidualFloor = std::is_same_v<T, float> ? 2e-7 : 2e-15;

template <class T>
struct EigenProblem {
  // Y = G X, for a panel or a single column.
  std::function<void(MatrixView<const T> x, MatrixView<T> y)> apply;
  size_t size = 0;     // of G; a multiple of kPanelWidth
  Shares rows;         // of every vector, those that this process has
  size_t entries = 0;  // of the matrix behind G, as a measure of what `apply` costs
  size_t count = 0;    // the pairs wanted; at most `size`
  // A residual |G v - l v| may be tolerance x l, and at most value_tolerance x sqrt(l x largest).
  // The second limit keeps the values themselves accurate where they lie close together.
  double tolerance = 0;
  double value_tolerance = 0;
  double largest = 0;  // the largest eigenvalue before G was deflated, if it was
  std::optional<size_t> iterations;
  uint64_t seed = 0;

  // `top` is the largest value found.
  double AllowedResidual(double value, double top) const {
    value = std::max(value, 0.0);
    top = std::max(top, largest);
    return std::max(std::min(tolerance * value, value_tolerance * std::sqrt(value * top)),
                    kResidualFloor<T> * top);
  }
  // Whether the tolerance at this value is lost in the rounding of float.
  bool NeedsDouble(double value, double top) const {
    return std::is_same_v<T, float> &&
           tolerance * value < kResidualFloor<T> * std::max(top, largest);
  }
};

template <class T>
struct EigenSolution {
  std::vector<double> values;     // falling
  std::vector<Panel<T>> vectors;  // a column for each value, then columns of zeros
  bool converged = false;
  // False where copies of a repeated value may have been missed, which no residual shows.
  bool complete = false;
};

// Drops all but the first `count` pairs.
template <class T>
void KeepLeading(size_t count, EigenSolution<T>& solution) {
  solution.values.resize(count);
  solution.vectors.resize(PanelsFor(count));
  if (count % kPanelWidth == 0) return;
  Panel<T>& last = solution.vectors.back();
  for (size_t i = 0; i < last.rows(); ++i) {
    std::ranges::fill(last.Row(i).subspan(count % kPanelWidth), T{0});
  }
}

// Block Lanczos with thick restarts; an iteration is one product with a panel. Gives further pairs
// that have converged, up to a whole panel. In float it gives up once NeedsDouble.
template <class T>
EigenSolution<T> SolveByBlockLanczos(const EigenProblem<T>& problem, const Context& context);

// The columns that SolveByBlockLanczos keeps at most, for `count` pairs.
constexpr size_t LanczosCapacity(size_t count) { return PaddedToPanels(count * 3 / 2 + 224); }

// The power method on a block of vectors; an iteration multiplies them all by G.
EigenSolution<double> SolveByPowerMethod(const EigenProblem<double>& problem,
                                         const Context& context);

// Spectra's implicitly restarted Lanczos; an iteration is one restart.
EigenSolution<double> SolveBySpectra(const EigenProblem<double>& problem);

// Forms G and decomposes all of it.
EigenSolution<double> SolveDensely(const EigenProblem<double>& problem);

// For those two, which want whole vectors: process 0 solves, and the others help with its products.
EigenSolution<double> SolveInOneProcess(
    const EigenProblem<double>& problem,
    EigenSolution<double> (*solve)(const EigenProblem<double>&));

// Searches G with the known vectors deflated, from fresh starts, and takes in what it finds, until
// nothing there exceeds the last value. The eigenvalues of G add up to 1.
template <class T>
void CompleteSolution(const EigenProblem<T>& problem, EigenSolution<T>& solution,
                      const Context& context);

// Rotates an orthonormal basis Q to the eigenvectors of Q'GQ. Returns their values, and leaves G
// times the new basis in `images`.
template <class T>
std::vector<double> RayleighRitz(const EigenProblem<T>& problem, std::span<Panel<T>> basis,
                                 std::vector<Panel<T>>& images, const Context& context);

// |G v - l v| for each column v of a panel and its value l. Spoils `image`, which is G times it.
std::vector<double> ResidualNorms(const Panel<double>& panel, std::span<const double> values,
                                  Panel<double>& image, const Context& context);

// The columns of a matrix whose number of rows suits a panel.
std::vector<Panel<double>> CutIntoPanels(MatrixView<const double> matrix);

}  // namespace rankfold
