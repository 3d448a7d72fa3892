// The shapes that a model builds from flat arrays: vectors, strings and sparse rows.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "engine/base/array.h"
#include "engine/base/strings.h"
#include "engine/linalg/matrix.h"
#include "engine/linalg/sparse.h"

namespace rankfold {

// A row-major matrix.
struct Vectors {
  Array<float> values;
  uint64_t width = 0;
  float longest = 0;  // the greatest length of a row

  static Vectors Own(Matrix<float> matrix);

  bool empty() const { return values.empty(); }
  size_t size() const { return width == 0 ? 0 : values.size() / width; }
  std::span<const float> Row(size_t row) const { return values.Read(row * width, width); }
  MatrixView<const float> Rows(size_t first, size_t count) const {
    return {values.Read(first * width, count * width).data(), count, width, width};
  }
  MatrixView<const float> View() const { return Rows(0, size()); }

  static void Fields(auto& self, auto&& visit) {
    visit(self.values, {.name = "values"});
    visit(self.width, {.name = "width"});
    visit(self.longest, {.name = "longest"});
  }
};

struct StringArray {
  Array<char> bytes;
  Array<uint64_t> offsets;

  static StringArray Copy(const Strings& strings);

  size_t size() const { return offsets.empty() ? 0 : offsets.size() - 1; }
  std::string_view operator[](size_t i) const;

  static void Fields(auto& self, auto&& visit) {
    visit(self.bytes, {.name = "bytes"});
    visit(self.offsets, {.name = "offsets"});
  }
};

// Rows past the last are empty.
struct SparseArray {
  Array<uint64_t> offsets;
  Array<uint32_t> indices;
  Array<float> values;

  static SparseArray Own(SparseMatrix<float> matrix);

  SparseRow<float> Row(size_t row) const;

  static void Fields(auto& self, auto&& visit) {
    visit(self.offsets, {.name = "offsets"});
    visit(self.indices, {.name = "indices"});
    visit(self.values, {.name = "values"});
  }
};

// Its indices rise.
struct SparseVector {
  std::vector<uint32_t> indices;
  std::vector<float> values;

  // The elements of `dense` that are not 0.
  static SparseVector FromDense(std::span<const float> dense);

  SparseRow<float> View() const { return {indices, values}; }
};

// The value at `index`, or 0.
float ValueAt(const SparseRow<float>& row, uint32_t index);

}  // namespace rankfold
