#include "engine/linalg/panel_kernels.h"

#include <algorithm>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/linalg/panel_kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

// Loops over registers must be unrolled, or their arrays stay in memory.
#define RANKFOLD_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// kWidth numbers held in registers.
template <class T, size_t kWidth = kPanelWidth>
class Strip {
 public:
  using Tag = hn::CappedTag<T, kWidth>;
  static constexpr size_t kLanes = hn::MaxLanes(Tag());
  static constexpr size_t kVectors = kWidth / kLanes;

  HWY_INLINE void Clear() { RANKFOLD_UNROLL for (auto& part : parts_) part = hn::Zero(Tag()); }
  HWY_INLINE void Load(const T* from) {
    RANKFOLD_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      parts_[v] = hn::LoadU(Tag(), from + v * kLanes);
    }
  }
  HWY_INLINE void Store(T* to) const {
    RANKFOLD_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      hn::StoreU(parts_[v], Tag(), to + v * kLanes);
    }
  }
  HWY_INLINE void Add(T factor, const Strip& other) {
    RANKFOLD_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      parts_[v] = hn::MulAdd(hn::Set(Tag(), factor), other.parts_[v], parts_[v]);
    }
  }
  HWY_INLINE void Add(T factor, const T* from) {
    Strip other;
    other.Load(from);
    Add(factor, other);
  }
  HWY_INLINE void AddTo(T factor, T* to) const {
    Strip sum;
    sum.Load(to);
    sum.Add(factor, *this);
    sum.Store(to);
  }

 private:
  hn::Vec<Tag> parts_[kVectors];
};

// Asks for the row of a panel that entry i + 40 will need.
template <size_t kWidth, class T>
HWY_INLINE void FetchAhead(const T* panel, std::span<const uint32_t> indices, size_t i) {
  if constexpr (kWidth > 1) {
    const T* row = panel + indices[std::min(i + 40, indices.size() - 1)] * kWidth;
    RANKFOLD_UNROLL for (size_t j = 0; j < kWidth; j += 64 / sizeof(T)) hwy::Prefetch(row + j);
  }
}

// The rows of a result whose sums fill half of the vector registers.
template <class T>
constexpr size_t kTileRows = std::max<size_t>(1,
                                              (HWY_MAX_BYTES == 64 ? 16 : 8) / Strip<T>::kVectors);

// Turns a row's product a X into its t, and adds that to the total.
template <class T, size_t kWidth>
HWY_INLINE void FinishProduct(const GramPass<T>& pass, size_t row, Strip<T, kWidth>& product) {
  const T weight = pass.weights == nullptr ? 0 : static_cast<T>(pass.weights[row]);
  Strip<T, kWidth> shifted = product;
  shifted.Add(-weight, pass.shift);
  product.Clear();
  product.Add(pass.scale, shifted);
  product.AddTo(weight, pass.total);
}

template <class T, size_t kWidth>
HWY_INLINE void GramRow(const GramPass<T>& pass, size_t row) {
  const std::span<const uint32_t> indices = pass.rows.indices;
  const std::span<const T> values = pass.rows.values;
  const T* x = pass.x;
  T* y = pass.y;
  const size_t begin = pass.rows.offsets[row];
  const size_t end = pass.rows.offsets[row + 1];
  Strip<T, kWidth> product;
  Strip<T, kWidth> odd;
  product.Clear();
  odd.Clear();
  size_t i = begin;
  for (; i + 1 < end; i += 2) {
    // The random reads hide these two streams from the processor's own prefetching.
    hwy::Prefetch(indices.data() + i + 256);
    hwy::Prefetch(values.data() + i + 256);
    FetchAhead<kWidth>(x, indices, i);
    FetchAhead<kWidth>(x, indices, i + 1);
    product.Add(values[i], x + indices[i] * kWidth);
    odd.Add(values[i + 1], x + indices[i + 1] * kWidth);
  }
  if (i < end) product.Add(values[i], x + indices[i] * kWidth);
  product.Add(1, odd);
  FinishProduct(pass, row, product);
  for (i = begin; i < end; ++i) {
    FetchAhead<kWidth>(y, indices, i);
    product.AddTo(values[i], y + indices[i] * kWidth);
  }
}

// Rows that hold every column need no indices, and share their loads of X and Y.
template <size_t kRows, class T, size_t kWidth>
void GramFullRows(const GramPass<T>& pass, size_t first) {
  const size_t columns = pass.rows.columns;
  const T* values = &pass.rows.values[pass.rows.offsets[first]];
  Strip<T, kWidth> products[kRows];
  RANKFOLD_UNROLL for (auto& product : products) product.Clear();
  for (size_t j = 0; j < columns; ++j) {
    Strip<T, kWidth> line;
    line.Load(pass.x + j * kWidth);
    RANKFOLD_UNROLL for (size_t i = 0; i < kRows; ++i) products[i].Add(values[i * columns + j],
                                                                       line);
  }
  RANKFOLD_UNROLL for (size_t i = 0; i < kRows; ++i) FinishProduct(pass, first + i, products[i]);
  T* y = pass.y;
  for (size_t j = 0; j < columns; ++j) {
    hwy::Prefetch(values + (columns + j) * kRows);  // the next rows
    Strip<T, kWidth> line;
    line.Load(y + j * kWidth);
    RANKFOLD_UNROLL for (size_t i = 0; i < kRows; ++i)
        line.Add(values[i * columns + j], products[i]);
    line.Store(y + j * kWidth);
  }
}

template <class T, size_t kWidth>
void GramRows(const GramPass<T>& pass) {
  constexpr size_t kRows = std::min<size_t>(8, kTileRows<T>);
  const SparseView<T>& rows = pass.rows;
  for (size_t row = 0; row < rows.rows();) {
    if (row + kRows <= rows.rows() &&
        rows.offsets[row + kRows] - rows.offsets[row] == kRows * rows.columns) {
      GramFullRows<kRows, T, kWidth>(pass, row);
      row += kRows;
    } else {
      GramRow<T, kWidth>(pass, row++);
    }
  }
}

// Adds the sum over t of left[i kRowStep + t kDepthStep] times row t of `right` to row i of the
// tile.
template <size_t kRowStep, size_t kDepthStep, class T>
HWY_INLINE void AddTile(const T* left, const T* right, size_t depth, T* tile) {
  Strip<T> sums[kTileRows<T>];
  RANKFOLD_UNROLL for (auto& sum : sums) sum.Clear();
  for (size_t t = 0; t < depth; ++t) {
    Strip<T> row;
    row.Load(right + t * kPanelWidth);
    hwy::Prefetch(left + (t + 48) * kPanelWidth);
    RANKFOLD_UNROLL for (size_t i = 0; i < kTileRows<T>; ++i) {
      sums[i].Add(left[i * kRowStep + t * kDepthStep], row);
    }
  }
  RANKFOLD_UNROLL for (size_t i = 0; i < kTileRows<T>; ++i) sums[i].AddTo(1,
                                                                          tile + i * kPanelWidth);
}

template <class T>
void AddInner(const T* left, const T* right, size_t rows, double* sums) {
  HWY_ALIGN T square[kPanelWidth * kPanelWidth] = {};
  for (size_t i = 0; i < kPanelWidth; i += kTileRows<T>) {
    AddTile<1, kPanelWidth>(left + i, right, rows, square + i * kPanelWidth);
  }
  for (size_t i = 0; i < kPanelWidth * kPanelWidth; ++i) sums[i] += square[i];
}

template <class T>
void AddProduct(const T* left, const T* square, size_t rows, T* result) {
  for (size_t i = 0; i < rows * kPanelWidth; i += kTileRows<T> * kPanelWidth) {
    AddTile<kPanelWidth, 1>(left + i, square, kPanelWidth, result + i);
  }
}

template <class T>
PanelKernels<T> KernelTable() {
  return {GramRows<T, kPanelWidth>, GramRows<T, 1>, AddInner<T>, AddProduct<T>};
}

// Highway exports only plain functions.
PanelKernels<float> FloatKernels() { return KernelTable<float>(); }
PanelKernels<double> DoubleKernels() { return KernelTable<double>(); }

}  // namespace rankfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold {

HWY_EXPORT(FloatKernels);
HWY_EXPORT(DoubleKernels);

template <class T>
PanelKernels<T> ChoosePanelKernels() {
  if constexpr (std::is_same_v<T, float>) {
    return HWY_DYNAMIC_DISPATCH(FloatKernels)();
  } else {
    return HWY_DYNAMIC_DISPATCH(DoubleKernels)();
  }
}

template PanelKernels<float> ChoosePanelKernels();
template PanelKernels<double> ChoosePanelKernels();

}  // namespace rankfold
#endif
