#include "engine/linalg/panel.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/base/error.h"
#include "engine/linalg/distributed.h"
#include "engine/linalg/kernels.h"

namespace rankfold {
namespace {

constexpr size_t kSquareSize = kPanelWidth * kPanelWidth;
// A chunk of one panel stays in the first-level cache while a basis streams past it.
template <class T>
constexpr size_t kChunkRows = 1024 / sizeof(T);

// Cuts `factor` times the coefficients into squares, one to a row of the result, by columns.
template <class T>
Matrix<T> CutIntoSquares(MatrixView<const double> coefficients, double factor) {
  const size_t down = PanelsFor(coefficients.rows);
  Matrix<T> squares(down * PanelsFor(coefficients.columns), kSquareSize);
  for (size_t i = 0; i < coefficients.rows; ++i) {
    for (size_t j = 0; j < coefficients.columns; ++j) {
      squares(j / kPanelWidth * down + i / kPanelWidth,
              i % kPanelWidth * kPanelWidth + j % kPanelWidth) =
          static_cast<T>(factor * coefficients(i, j));
    }
  }
  return squares;
}

// The eigenpairs of R'R with each column scaled by its length in W, and that scaling applied to the
// vectors. A small value means that rounding decides much of that direction of R.
Eigenpairs ScaledDirections(const PanelSplit& split, const Team& team) {
  std::vector<double> scales(kPanelWidth);
  for (size_t j = 0; j < kPanelWidth; ++j) {
    double squares = split.remainder(j, j);
    for (size_t i = 0; i < split.coefficients.rows(); ++i) {
      squares += split.coefficients(i, j) * split.coefficients(i, j);
    }
    scales[j] = squares > 0 ? 1 / std::sqrt(squares) : 0;
  }
  Matrix<double> scaled = split.remainder;
  for (size_t i = 0; i < kPanelWidth; ++i) {
    for (size_t j = 0; j < kPanelWidth; ++j) scaled(i, j) *= scales[i] * scales[j];
  }
  Eigenpairs pairs = AgreedEigen(scaled, team);
  for (size_t i = 0; i < kPanelWidth; ++i) {
    for (double& value : pairs.vectors.Row(i)) value *= scales[i];
  }
  return pairs;
}

}  // namespace

template <class T>
size_t PanelAlgebra<T>::Parts(size_t rows, size_t products) const {
  return std::clamp<size_t>(rows * products / 16384, 1, context_.threads);
}

template <class T>
template <class Body>
void PanelAlgebra<T>::ForChunks(size_t rows, size_t chunk, size_t parts, const Body& body) const {
  const auto start = [&](size_t part) { return PaddedToPanels(rows * part / parts); };
  context_.ParallelFor(parts, 1, [&](size_t part, size_t next, int /*thread*/) {
    for (size_t first = start(part); first < start(next); first += chunk) {
      body(first * kPanelWidth, std::min(chunk, start(next) - first), part);
    }
  });
}

template <class T>
Matrix<double> PanelAlgebra<T>::Inner(Basis basis, const Panel<T>& panel) const {
  const size_t parts = Parts(panel.rows(), basis.size());
  Matrix<double> sums(parts, basis.size() * kSquareSize);
  ForChunks(panel.rows(), kChunkRows<T>, parts, [&](size_t offset, size_t rows, size_t part) {
    for (size_t p = 0; p < basis.size(); ++p) {
      kernels_.add_inner(basis[p].data() + offset, panel.data() + offset, rows,
                         &sums(part, p * kSquareSize));
    }
  });
  Matrix<double> result(basis.size() * kPanelWidth, kPanelWidth);
  for (size_t part = 0; part < parts; ++part) {
    Axpy(1.0, sums.Row(part), std::span(result.data(), result.size()));
  }
  context_.team->Sum(result);
  return result;
}

template <class T>
Matrix<double> PanelAlgebra<T>::LowerInner(Basis basis, Basis others) const {
  const size_t size = basis.size() * kPanelWidth;
  Matrix<double> result(size, size);
  for (size_t p = 0; p < basis.size(); ++p) {
    const size_t first = p * kPanelWidth;
    Copy(Inner(basis.subspan(p), others[p]).View(),
         result.View().Rows(first, size - first).Columns(first, kPanelWidth));
  }
  return result;
}

template <class T>
void PanelAlgebra<T>::Subtract(Basis basis, MatrixView<const double> coefficients,
                               Panel<T>& panel) const {
  const Matrix<T> squares = CutIntoSquares<T>(coefficients, -1);
  const size_t parts = Parts(panel.rows(), basis.size());
  ForChunks(panel.rows(), kChunkRows<T>, parts, [&](size_t offset, size_t rows, size_t /*part*/) {
    for (size_t p = 0; p < basis.size(); ++p) {
      kernels_.add_product(basis[p].data() + offset, &squares(p, 0), rows, panel.data() + offset);
    }
  });
}

template <class T>
Matrix<double> PanelAlgebra<T>::Project(Basis basis, Panel<T>& panel) const {
  Matrix<double> coefficients = Inner(basis, panel);
  Subtract(basis, coefficients, panel);
  return coefficients;
}

template <class T>
void PanelAlgebra<T>::Rotate(std::span<Panel<T>> basis,
                             MatrixView<const double> coefficients) const {
  if (basis.empty()) return;
  const Matrix<T> squares = CutIntoSquares<T>(coefficients, 1);
  const size_t outputs = PanelsFor(coefficients.columns);
  const size_t parts = Parts(basis[0].rows(), squares.rows());
  constexpr size_t kRows = kChunkRows<T> / 2;
  Matrix<T> copies(parts * basis.size(), kRows * kPanelWidth);
  ForChunks(basis[0].rows(), kRows, parts, [&](size_t offset, size_t rows, size_t part) {
    const MatrixView<T> inputs = copies.View().Rows(part * basis.size(), basis.size());
    for (size_t p = 0; p < basis.size(); ++p) {
      std::copy_n(basis[p].data() + offset, rows * kPanelWidth, &inputs(p, 0));
    }
    for (size_t output = 0; output < outputs; ++output) {
      T* result = basis[output].data() + offset;
      std::fill_n(result, rows * kPanelWidth, T{0});
      for (size_t p = 0; p < basis.size(); ++p) {
        const std::span<const T> square = squares.Row(output * basis.size() + p);
        if (std::ranges::all_of(square, [](T value) { return value == 0; })) continue;
        kernels_.add_product(&inputs(p, 0), square.data(), rows, result);
      }
    }
  });
}

template <class T>
PanelSplit PanelAlgebra<T>::Orthonormalize(Basis basis, Panel<T>& panel, Random& random) const {
  constexpr double kLost = 16 * std::numeric_limits<T>::epsilon();
  constexpr double kSound = 0.05;
  PanelSplit first;
  // A round magnifies the rounding in weak directions, which the next one removes.
  for (int round = 0; round < 12; ++round) {
    const PanelSplit split{Project(basis, panel), Inner({&panel, 1}, panel)};
    if (round == 0) first = split;
    Eigenpairs directions = ScaledDirections(split, *context_.team);
    for (size_t j = 0; j < kPanelWidth; ++j) {
      const double scale = 1 / std::sqrt(std::max(directions.values[j], kLost));
      for (size_t i = 0; i < kPanelWidth; ++i) directions.vectors(i, j) *= scale;
    }
    Rotate({&panel, 1}, directions.vectors);
    if (directions.values.back() > kSound) return first;
    // What is still lost after two rounds was nothing but rounding.
    for (size_t j = 0; round >= 2 && j < kPanelWidth; ++j) {
      if (directions.values[j] > kLost) continue;
      Random own = OwnDraws(random, 2 * panel.rows(), *context_.team);
      for (size_t i = 0; i < panel.rows(); ++i) panel(i, j) = static_cast<T>(own.Gaussian());
    }
  }
  throw Error("the singular vectors cannot be made orthogonal");
}

template class PanelAlgebra<float>;
template class PanelAlgebra<double>;

}  // namespace rankfold
