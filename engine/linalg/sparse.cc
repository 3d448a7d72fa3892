#include "engine/linalg/sparse.h"

#include <algorithm>
#include <utility>

#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"

namespace rankfold {

std::vector<size_t> SplitRows(std::span<const uint64_t> offsets, size_t parts) {
  // A row costs as much as a few entries.
  const auto work_before = [&](const uint64_t& offset) {
    return offset - offsets[0] + 4 * static_cast<uint64_t>(&offset - offsets.data());
  };
  std::vector<size_t> cuts;
  for (size_t part = 0; part <= parts; ++part) {
    const uint64_t share = work_before(offsets.back()) * part / parts;
    cuts.push_back(std::ranges::lower_bound(offsets, share, {}, work_before) - offsets.begin());
  }
  return cuts;
}

template <class T>
SparseMatrix<T> Transpose(const SparseView<T>& matrix, const Context& context) {
  const size_t entries = matrix.offsets.back() - matrix.offsets.front();
  // Each part keeps a cursor for every column; together they stay smaller than the matrix.
  const size_t parts = std::clamp<size_t>(entries / (matrix.columns + 1), 1, context.threads);
  const std::vector<size_t> cuts = SplitRows(matrix.offsets, parts);
  Matrix<uint64_t> cursors(parts, matrix.columns);
  context.ParallelFor(parts, 1, [&](size_t part, size_t /*end*/, int /*thread*/) {
    const std::span<uint64_t> counts = cursors.Row(part);
    const uint64_t end = matrix.offsets[cuts[part + 1]];
    for (uint64_t i = matrix.offsets[cuts[part]]; i < end; ++i) ++counts[matrix.indices[i]];
  });

  SparseMatrix<T> result{.columns = matrix.rows()};
  result.offsets.reserve(matrix.columns + 1);
  uint64_t next = 0;
  for (size_t column = 0; column < matrix.columns; ++column) {
    for (size_t part = 0; part < parts; ++part) {
      const uint64_t count = std::exchange(cursors(part, column), next);
      next += count;
    }
    result.offsets.push_back(next);
  }
  result.indices.resize(entries);
  result.values.resize(entries);
  context.ParallelFor(parts, 1, [&](size_t part, size_t /*end*/, int /*thread*/) {
    const std::span<uint64_t> places = cursors.Row(part);
    for (size_t row = cuts[part]; row < cuts[part + 1]; ++row) {
      const SparseRow<T> source = matrix.Row(row);
      for (size_t i = 0; i < source.size(); ++i) {
        const uint64_t place = places[source.indices[i]]++;
        result.indices[place] = static_cast<uint32_t>(row);
        result.values[place] = source.values[i];
      }
    }
  });
  return result;
}

template <class T>
Matrix<T> Multiply(const SparseView<T>& matrix, ReadView<T> x, const Context& context) {
  Matrix<T> result(matrix.rows(), x.columns);
  context.ParallelFor(matrix.rows(), 256, [&](size_t begin, size_t end, int /*thread*/) {
    if (const size_t width = matrix.columns;
        width > 0 && matrix.offsets[end] - matrix.offsets[begin] == (end - begin) * width) {
      return Gemm({&matrix.values[matrix.offsets[begin]], end - begin, width, width}, x,
                  result.View().Rows(begin, end - begin));
    }
    for (size_t row = begin; row < end; ++row) MultiplyRow(matrix.Row(row), x, result.Row(row));
  });
  return result;
}

template SparseMatrix<float> Transpose(const SparseView<float>&, const Context&);
template SparseMatrix<double> Transpose(const SparseView<double>&, const Context&);
template Matrix<float> Multiply(const SparseView<float>&, ReadView<float>, const Context&);
template Matrix<double> Multiply(const SparseView<double>&, ReadView<double>, const Context&);

}  // namespace rankfold
