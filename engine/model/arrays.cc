#include "engine/model/arrays.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "engine/linalg/kernels.h"

namespace rankfold {

Vectors Vectors::Own(Matrix<float> matrix) {
  float square = 0;
  for (size_t i = 0; i < matrix.rows(); ++i) {
    const std::span<const float> row = matrix.Row(i);
    square = std::max(square, std::transform_reduce(row.begin(), row.end(), row.begin(), 0.0F));
  }
  const size_t width = matrix.columns();
  return {Array<float>::Own(std::move(matrix)), width, std::sqrt(square)};
}

StringArray StringArray::Copy(const Strings& strings) {
  std::string bytes;
  std::vector<uint64_t> offsets = {0};
  for (size_t i = 0; i < strings.size(); ++i) {
    bytes += strings[i];
    offsets.push_back(bytes.size());
  }
  return {Array<char>::Own(std::move(bytes)), Array<uint64_t>::Own(std::move(offsets))};
}

std::string_view StringArray::operator[](size_t i) const {
  const auto range = offsets.Read(i, 2);
  const auto text = bytes.Read(range[0], range[1] - range[0]);
  return {text.data(), text.size()};
}

SparseArray SparseArray::Own(SparseMatrix<float> matrix) {
  return {Array<uint64_t>::Own(std::move(matrix.offsets)),
          Array<uint32_t>::Own(std::move(matrix.indices)),
          Array<float>::Own(std::move(matrix.values))};
}

SparseRow<float> SparseArray::Row(size_t row) const {
  if (row + 1 >= offsets.size()) return {};
  const auto range = offsets.Read(row, 2);
  return {indices.Read(range[0], range[1] - range[0]), values.Read(range[0], range[1] - range[0])};
}

SparseVector SparseVector::FromDense(std::span<const float> dense) {
  constexpr size_t kBlock = 2048;
  std::array<uint32_t, kBlock + kGatherSlack> positions{};
  std::array<float, kBlock + kGatherSlack> values;
  SparseVector sparse;
  for (size_t first = 0; first < dense.size(); first += kBlock) {
    const size_t count =
        GatherNonZeros(dense.subspan(first, std::min(kBlock, dense.size() - first)),
                       positions.data(), values.data());
    if (first == 0) {
      // A guess, since growing would copy, and touch fresh pages.
      const size_t expected =
          std::min(dense.size(), (count + count / 2) * (dense.size() / kBlock + 1));
      sparse.indices.reserve(expected);
      sparse.values.reserve(expected);
    }
    // In runs of a fixed length, which the compiler vectorises.
    for (size_t run = 0; run < count; run += kGatherSlack) {
      for (size_t i = 0; i < kGatherSlack; ++i) positions[run + i] += first;
    }
    sparse.indices.insert(sparse.indices.end(), positions.data(), positions.data() + count);
    sparse.values.insert(sparse.values.end(), values.data(), values.data() + count);
  }
  return sparse;
}

float ValueAt(const SparseRow<float>& row, uint32_t index) {
  const auto found = std::lower_bound(row.indices.begin(), row.indices.end(), index);
  if (found == row.indices.end() || *found != index) return 0;
  return row.values[found - row.indices.begin()];
}

}  // namespace rankfold
