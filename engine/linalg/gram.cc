#include "engine/linalg/gram.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "engine/linalg/kernels.h"

namespace rankfold {
namespace {

// q'X.
template <class T>
std::vector<T> ShiftProduct(std::span<const double> right, MatrixView<const T> x) {
  std::vector<double> sums(x.columns);
  for (size_t i = 0; i < right.size(); ++i) {
    for (size_t j = 0; j < x.columns; ++j) sums[j] += right[i] * x(i, j);
  }
  return {sums.begin(), sums.end()};
}

// Puts this process's rows in their place in `room`, and the other processes' around them.
template <class T>
MatrixView<const T> WholeOf(MatrixView<const T> own, const Shares& shares, std::span<T> room) {
  if (shares.team().size() == 1) return own;
  const std::span<T> whole = room.first(shares.total() * own.columns);
  std::copy_n(own.data, own.rows * own.columns, shares.Own(whole).begin());
  shares.Fill(whole);
  return {whole.data(), shares.total(), own.columns, own.columns};
}

}  // namespace

template <class T>
GramOperator<T>::GramOperator(const ShiftedView& matrix, const Context& context,
                              std::span<const float> singles)
    : matrix_(matrix), context_(context) {
  const SparseView<double>& source = matrix.sparse;
  const size_t entries = source.values.size();
  if constexpr (std::is_same_v<T, double>) {
    sparse_ = source;
  } else if (!singles.empty()) {
    sparse_ = {source.columns, source.offsets, source.indices, singles};
  } else {
    converted_ = Matrix<T>(1, entries);
    context.ParallelFor(entries, size_t{1} << 18, [&](size_t begin, size_t end, int /*thread*/) {
      std::copy(source.values.data() + begin, source.values.data() + end,
                converted_.data() + begin);
    });
    sparse_ = {source.columns, source.offsets, source.indices, converted_.Row(0)};
  }
  // Each part has a sum of its own, which must cost less to gather than to fill.
  const size_t parts = std::clamp<size_t>(entries / (2 * size() + 16384), 1, context.threads);
  // A float sum drifts over many rows, so the parts start afresh in each round.
  const size_t rounds = 1 + std::min(source.rows() / 32768, entries / (16 * size())) / parts;
  cuts_ = SplitRows(source.offsets, parts * rounds);
  partial_sums_.resize(parts);
  for (Panel<T>& sum : partial_sums_) sum = Panel<T>(size(), kPanelWidth);
  if (context.team->size() > 1) whole_ = Matrix<T>(2, size() * kPanelWidth);
}

template <class T>
void GramOperator<T>::Apply(MatrixView<const T> x, MatrixView<T> y) {
  if (context_.team->size() == 1) return ApplyOwnRows(x, y);
  const Shares& shares = matrix_.panel_rows;
  const std::span<T> sum = whole_.Row(1).first(size() * y.columns);
  ApplyOwnRows(WholeOf(x, shares, whole_.Row(0)), {sum.data(), size(), y.columns, y.columns});
  shares.Sum(sum);
  std::ranges::copy(shares.Own(sum), y.data);
}

template <class T>
void GramOperator<T>::ApplyOwnRows(MatrixView<const T> x, MatrixView<T> y) {
  const PanelKernels<T> kernels = ChoosePanelKernels<T>();
  const auto kernel = x.columns == 1 ? kernels.gram_vector : kernels.gram_panel;
  const std::vector<T> shift = ShiftProduct(matrix_.right, x);
  const size_t parts = partial_sums_.size();
  Matrix<T> totals(cuts_.size() - 1, kPanelWidth);
  for (size_t first = 0; first < totals.rows(); first += parts) {
    context_.ParallelFor(parts, 1, [&](size_t part, size_t /*end*/, int /*thread*/) {
      const size_t begin = cuts_[first + part];
      SparseView<T> rows = sparse_;
      rows.offsets = rows.offsets.subspan(begin, cuts_[first + part + 1] - begin + 1);
      kernel({.rows = rows,
              .weights = matrix_.left.empty() ? nullptr : matrix_.left.data() + begin,
              .shift = shift.data(),
              .scale = static_cast<T>(1 / matrix_.squares),
              .x = x.data,
              .y = partial_sums_[part].data(),
              .total = &totals(first + part, 0)});
    });
    Gather(y, first == 0);
  }
  for (size_t part = 1; part < totals.rows(); ++part) Axpy(T{1}, totals.Row(part), totals.Row(0));
  for (size_t i = 0; i < matrix_.right.size(); ++i) {
    Axpy(static_cast<T>(-matrix_.right[i]), totals.Row(0).first(y.columns), y.Row(i));
  }
}

// Moves the partial sums into Y, and leaves zeros.
template <class T>
void GramOperator<T>::Gather(MatrixView<T> y, bool first_round) {
  context_.ParallelFor(y.rows * y.columns, 65536, [&](size_t begin, size_t end, int /*thread*/) {
    const std::span<T> target(y.data + begin, end - begin);
    if (first_round) std::ranges::fill(target, T{0});
    for (Panel<T>& sum : partial_sums_) {
      const std::span<T> source(sum.data() + begin, end - begin);
      Axpy(T{1}, source, target);
      std::ranges::fill(source, T{0});
    }
  });
}

void MultiplyShifted(const ShiftedView& matrix, std::span<Panel<double>> panels,
                     const Context& context) {
  Panel<double> room(matrix.panel_rows.total(), kPanelWidth);
  for (Panel<double>& panel : panels) {
    const auto x = WholeOf<double>(panel, matrix.panel_rows, {room.data(), room.size()});
    const std::vector<double> shift = ShiftProduct(matrix.right, x);
    Panel<double> result(PaddedToPanels(matrix.sparse.rows()), kPanelWidth);
    context.ParallelFor(matrix.sparse.rows(), 2048, [&](size_t begin, size_t end, int /*thread*/) {
      for (size_t row = begin; row < end; ++row) {
        MultiplyRow(matrix.sparse.Row(row), x, result.Row(row));
        if (!matrix.left.empty()) Axpy(-matrix.left[row], shift, result.Row(row));
      }
    });
    panel = std::move(result);
  }
}

template class GramOperator<float>;
template class GramOperator<double>;

}  // namespace rankfold
