// A dense row-major matrix, and a view of one. Eigen stays out of headers; see eigen.h.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace rankfold {

// Zeros, aligned to a cache line. A large block comes straight from the kernel, in huge pages, and
// costs nothing until some thread first touches it.
void* AllocateZeros(size_t bytes);
void FreeZeros(void* block, size_t bytes);

// For a vector of numbers that is sized only once.
template <class T>
struct ZeroAllocator {
  using value_type = T;
  static_assert(std::is_arithmetic_v<T>);

  ZeroAllocator() = default;
  template <class Other>
  explicit ZeroAllocator(const ZeroAllocator<Other>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(AllocateZeros(count * sizeof(T))); }
  void deallocate(T* values, size_t count) { FreeZeros(values, count * sizeof(T)); }
  void construct(T* /*value*/) {}
  bool operator==(const ZeroAllocator&) const = default;
};

// T is const for a view that only reads.
template <class T>
struct MatrixView {
  T* data = nullptr;
  size_t rows = 0;
  size_t columns = 0;
  size_t stride = 0;  // from one row to the next

  T& operator()(size_t row, size_t column) const { return data[row * stride + column]; }
  std::span<T> Row(size_t row) const { return {data + row * stride, columns}; }
  MatrixView Rows(size_t first, size_t count) const {
    return {data + first * stride, count, columns, stride};
  }
  MatrixView Columns(size_t first, size_t count) const {
    return {data + first, rows, count, stride};
  }
  operator MatrixView<const T>() const { return {data, rows, columns, stride}; }
};

// A view to read, whose element type follows from another argument, so that a view to write
// converts to it.
template <class T>
using ReadView = MatrixView<const std::type_identity_t<T>>;

template <class T>
class Matrix {
 public:
  Matrix() = default;
  // All zeros.
  Matrix(size_t rows, size_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  size_t size() const { return values_.size(); }
  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }

  T& operator()(size_t row, size_t column) { return values_[row * columns_ + column]; }
  const T& operator()(size_t row, size_t column) const { return values_[row * columns_ + column]; }
  std::span<T> Row(size_t row) { return View().Row(row); }
  std::span<const T> Row(size_t row) const { return View().Row(row); }
  MatrixView<T> View() { return {data(), rows_, columns_, columns_}; }
  MatrixView<const T> View() const { return {data(), rows_, columns_, columns_}; }
  operator MatrixView<const T>() const { return View(); }

 private:
  size_t rows_ = 0;
  size_t columns_ = 0;
  std::vector<T, ZeroAllocator<T>> values_;
};

}  // namespace rankfold
