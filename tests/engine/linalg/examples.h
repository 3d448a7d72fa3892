// Test matrices. Dense arithmetic in the tests is plain loops, apart from the code under test.
#pragma once

#include <cmath>
#include <vector>

#include "engine/linalg/matrix.h"
#include "engine/linalg/random.h"
#include "engine/linalg/sparse.h"

namespace rankfold {

template <class T = double, class Entry>
Matrix<T> Tabulate(size_t rows, size_t columns, Entry entry) {
  Matrix<T> matrix(rows, columns);
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < columns; ++j) matrix(i, j) = static_cast<T>(entry(i, j));
  }
  return matrix;
}

template <class T = double>
Matrix<T> RandomMatrix(size_t rows, size_t columns, double density = 1, uint64_t seed = 7) {
  Random random(seed);
  return Tabulate<T>(rows, columns, [&](size_t /*i*/, size_t /*j*/) {
    return random.Uniform() < density ? random.Gaussian() : 0;
  });
}

template <class T>
SparseMatrix<T> Compress(const Matrix<T>& dense) {
  SparseMatrix<T> sparse{.columns = dense.columns()};
  for (size_t i = 0; i < dense.rows(); ++i) {
    for (uint32_t j = 0; j < dense.columns(); ++j) {
      if (dense(i, j) != 0) sparse.Add(j, dense(i, j));
    }
    sparse.EndRow();
  }
  return sparse;
}

template <class T>
Matrix<T> Flipped(const Matrix<T>& matrix) {
  return Tabulate<T>(matrix.columns(), matrix.rows(),
                     [&](size_t i, size_t j) { return matrix(j, i); });
}

template <class Left, class Right>
Matrix<double> Times(const Matrix<Left>& left, const Matrix<Right>& right) {
  Matrix<double> product(left.rows(), right.columns());
  for (size_t i = 0; i < left.rows(); ++i) {
    for (size_t t = 0; t < left.columns(); ++t) {
      const double factor = left(i, t);
      for (size_t j = 0; factor != 0 && j < right.columns(); ++j) {
        product(i, j) += factor * right(t, j);
      }
    }
  }
  return product;
}

inline Matrix<double> Identity(size_t size) {
  return Tabulate(size, size, [](size_t i, size_t j) { return i == j; });
}

// The largest difference within the shape of `expected`; not a number if any entry is not.
template <class Actual, class Expected>
double Distance(const Matrix<Actual>& actual, const Matrix<Expected>& expected) {
  double largest = 0;
  for (size_t i = 0; i < expected.rows(); ++i) {
    for (size_t j = 0; j < expected.columns(); ++j) {
      const double difference = std::abs(static_cast<double>(actual(i, j)) - expected(i, j));
      if (std::isnan(difference) || difference > largest) largest = difference;
    }
  }
  return largest;
}

inline Matrix<double> Centered(const Matrix<double>& matrix) {
  std::vector<long double> means(matrix.columns());
  for (size_t i = 0; i < matrix.rows(); ++i) {
    for (size_t j = 0; j < matrix.columns(); ++j) means[j] += matrix(i, j);
  }
  return Tabulate(matrix.rows(), matrix.columns(),
                  [&](size_t i, size_t j) { return matrix(i, j) - means[j] / matrix.rows(); });
}

}  // namespace rankfold
