// Eigen's view of our matrices and spans, without a copy. Include this only in source files.
#pragma once

#include <Eigen/Core>

#include <span>
#include <type_traits>

#include "engine/linalg/matrix.h"

namespace rankfold {

template <class T>
auto AsEigen(MatrixView<T> matrix) {
  using Plain =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  return Eigen::Map<Mapped, Eigen::Unaligned, Eigen::OuterStride<>>(
      matrix.data, static_cast<Eigen::Index>(matrix.rows),
      static_cast<Eigen::Index>(matrix.columns),
      Eigen::OuterStride<>(static_cast<Eigen::Index>(matrix.stride)));
}

// A column vector.
template <class T>
auto AsEigen(std::span<T> vector) {
  using Plain = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  return Eigen::Map<Mapped>(vector.data(), static_cast<Eigen::Index>(vector.size()));
}

}  // namespace rankfold
