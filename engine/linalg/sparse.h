// Sparse matrices in compressed rows. Within a row the column indices rise, and none repeats.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/matrix.h"

namespace rankfold {

template <class T>
struct SparseRow {
  std::span<const uint32_t> indices;
  std::span<const T> values;

  size_t size() const { return indices.size(); }
};

// Borrows its arrays, so that several weightings can share one pattern.
template <class T>
struct SparseView {
  size_t columns = 0;
  std::span<const uint64_t> offsets;  // one more than there are rows
  std::span<const uint32_t> indices;
  std::span<const T> values;

  size_t rows() const { return offsets.size() - 1; }
  SparseRow<T> Row(size_t row) const {
    const size_t count = offsets[row + 1] - offsets[row];
    return {indices.subspan(offsets[row], count), values.subspan(offsets[row], count)};
  }
  template <class Other>
  SparseView<Other> WithValues(const std::vector<Other>& others) const {
    return {columns, offsets, indices, others};
  }
};

template <class T>
struct SparseMatrix {
  size_t columns = 0;
  std::vector<uint64_t> offsets = {0};
  std::vector<uint32_t> indices;
  std::vector<T> values;

  size_t rows() const { return offsets.size() - 1; }
  SparseView<T> View() const { return {columns, offsets, indices, values}; }
  SparseRow<T> Row(size_t row) const { return View().Row(row); }

  // To fill one: Add each entry of a row, then EndRow.
  void Add(uint32_t column, T value) {
    indices.push_back(column);
    values.push_back(value);
  }
  void EndRow() { offsets.push_back(indices.size()); }
};

// For float and double.
template <class T>
SparseMatrix<T> Transpose(const SparseView<T>& matrix, const Context& context);

// A X, for float and double. The bytes do not depend on the number of threads.
template <class T>
Matrix<T> Multiply(const SparseView<T>& matrix, ReadView<T> x, const Context& context);

// Cuts the rows into `parts` ranges of about equal work. Part p is rows [cuts[p], cuts[p + 1]).
std::vector<size_t> SplitRows(std::span<const uint64_t> offsets, size_t parts);

}  // namespace rankfold
