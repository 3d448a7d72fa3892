#include "engine/linalg/kernels.h"

#include <algorithm>
#include <cstdlib>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/linalg/kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
T DotOf(const T* x, const T* y, size_t size) {
  const hn::ScalableTag<T> tag;
  const size_t lanes = hn::Lanes(tag);
  auto even = hn::Zero(tag);
  auto odd = hn::Zero(tag);
  size_t i = 0;
  for (; i + 2 * lanes <= size; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(tag, x + i), hn::LoadU(tag, y + i), even);
    odd = hn::MulAdd(hn::LoadU(tag, x + i + lanes), hn::LoadU(tag, y + i + lanes), odd);
  }
  if (i + lanes <= size) {
    even = hn::MulAdd(hn::LoadU(tag, x + i), hn::LoadU(tag, y + i), even);
    i += lanes;
  }
  T sum = hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd)));
  for (; i < size; ++i) sum += x[i] * y[i];
  return sum;
}

template <class T>
void AxpyOf(T alpha, const T* x, T* y, size_t size) {
  const hn::ScalableTag<T> tag;
  const size_t lanes = hn::Lanes(tag);
  size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
    hn::StoreU(hn::MulAdd(hn::Set(tag, alpha), hn::LoadU(tag, x + i), hn::LoadU(tag, y + i)), tag,
               y + i);
  }
  for (; i < size; ++i) y[i] += alpha * x[i];
}

// Adds to kVectors vectors of y from element `first` on, with the sums in registers.
template <size_t kVectors, class Tag>
size_t AddMultiplesStrips(Tag tag, std::span<const float> alphas, const float* const* xs,
                          size_t first, std::span<float> y) {
  const size_t lanes = hn::Lanes(tag);
  for (; first + kVectors * lanes <= y.size(); first += kVectors * lanes) {
    hn::Vec<Tag> sums[kVectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) sums[v] = hn::LoadU(tag, &y[first + v * lanes]);
    for (size_t i = 0; i < alphas.size(); ++i) {
      const auto alpha = hn::Set(tag, alphas[i]);
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        sums[v] = hn::MulAdd(alpha, hn::LoadU(tag, xs[i] + first + v * lanes), sums[v]);
      }
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[v], tag, &y[first + v * lanes]);
  }
  return first;
}

void AddMultiplesOf(std::span<const float> alphas, const float* const* xs, std::span<float> y) {
  size_t done = AddMultiplesStrips<4>(hn::ScalableTag<float>(), alphas, xs, 0, y);
  done = AddMultiplesStrips<1>(hn::ScalableTag<float>(), alphas, xs, done, y);
  done = AddMultiplesStrips<1>(hn::CappedTag<float, 4>(), alphas, xs, done, y);
  AddMultiplesStrips<1>(hn::CappedTag<float, 1>(), alphas, xs, done, y);
}

// Fills kVectors vectors of the result from column `first` on, with the sums in registers.
template <size_t kVectors, class Tag, class T>
void MultiplyStrip(Tag tag, SparseRow<T> row, MatrixView<const T> x, size_t first, T* result) {
  const size_t lanes = hn::Lanes(tag);
  hn::Vec<Tag> sums[kVectors];
  for (auto& sum : sums) sum = hn::Zero(tag);
  for (size_t i = 0; i < row.size(); ++i) {
    const auto value = hn::Set(tag, row.values[i]);
    const T* source = &x(row.indices[i], first);
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      sums[v] = hn::MulAdd(value, hn::LoadU(tag, source + v * lanes), sums[v]);
    }
  }
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[v], tag, result + first + v * lanes);
}

template <class T>
void MultiplyRowOf(SparseRow<T> row, MatrixView<const T> x, T* result) {
  const hn::ScalableTag<T> tag;
  const size_t lanes = hn::Lanes(tag);
  size_t first = 0;
  if (x.columns < lanes) {
    for (; first < x.columns; ++first) {
      MultiplyStrip<1>(hn::CappedTag<T, 1>(), row, x, first, result);
    }
  }
  for (; first + 4 * lanes <= x.columns; first += 4 * lanes) {
    MultiplyStrip<4>(tag, row, x, first, result);
  }
  for (; first + 2 * lanes <= x.columns; first += 2 * lanes) {
    MultiplyStrip<2>(tag, row, x, first, result);
  }
  // The last vector may overlap the one before it.
  for (; first < x.columns; first += lanes) {
    MultiplyStrip<1>(tag, row, x, std::min(first, x.columns - lanes), result);
  }
}

size_t GatherNonZerosOf(std::span<const float> dense, uint32_t* positions, float* values) {
  const hn::CappedTag<float, kGatherSlack> tag;
  const hn::RebindToUnsigned<decltype(tag)> position_tag;
  size_t count = 0;
  size_t i = 0;
  for (; i + hn::Lanes(tag) <= dense.size(); i += hn::Lanes(tag)) {
    const auto part = hn::LoadU(tag, &dense[i]);
    const auto kept = hn::Ne(part, hn::Zero(tag));
    hn::StoreU(hn::Compress(part, kept), tag, values + count);
    hn::StoreU(hn::Compress(hn::Iota(position_tag, i), hn::RebindMask(position_tag, kept)),
               position_tag, positions + count);
    count += hn::CountTrue(tag, kept);
  }
  for (; i < dense.size(); ++i) {
    positions[count] = i;
    values[count] = dense[i];
    count += dense[i] != 0 ? 1 : 0;
  }
  return count;
}

// Highway exports only plain functions.
float DotFloat(const float* x, const float* y, size_t size) { return DotOf(x, y, size); }
double DotDouble(const double* x, const double* y, size_t size) { return DotOf(x, y, size); }
void AxpyFloat(float alpha, const float* x, float* y, size_t size) { AxpyOf(alpha, x, y, size); }
void AxpyDouble(double alpha, const double* x, double* y, size_t size) {
  AxpyOf(alpha, x, y, size);
}
void MultiplyRowFloat(const SparseRow<float>& row, const MatrixView<const float>& x, float* out) {
  MultiplyRowOf(row, x, out);
}
void MultiplyRowDouble(const SparseRow<double>& row, const MatrixView<const double>& x,
                       double* out) {
  MultiplyRowOf(row, x, out);
}

}  // namespace rankfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold {
namespace {

// Holds every kernel of the library to AVX2, so that one machine can time both paths.
[[maybe_unused]] const bool kIsHeldToAvx2 = [] {
  if (std::getenv("RANKFOLD_NO_AVX512") == nullptr) return false;
  hwy::GetChosenTarget().Update(hwy::SupportedTargets() & -HWY_AVX2);  // wider ones have lower bits
  return true;
}();

}  // namespace

HWY_EXPORT(GatherNonZerosOf);
HWY_EXPORT(AddMultiplesOf);
HWY_EXPORT(DotFloat);
HWY_EXPORT(DotDouble);
HWY_EXPORT(AxpyFloat);
HWY_EXPORT(AxpyDouble);
HWY_EXPORT(MultiplyRowFloat);
HWY_EXPORT(MultiplyRowDouble);

float Dot(std::span<const float> x, std::span<const float> y) {
  return HWY_DYNAMIC_DISPATCH(DotFloat)(x.data(), y.data(), x.size());
}
double Dot(std::span<const double> x, std::span<const double> y) {
  return HWY_DYNAMIC_DISPATCH(DotDouble)(x.data(), y.data(), x.size());
}

void Axpy(float alpha, std::span<const float> x, std::span<float> y) {
  HWY_DYNAMIC_DISPATCH(AxpyFloat)(alpha, x.data(), y.data(), x.size());
}
void Axpy(double alpha, std::span<const double> x, std::span<double> y) {
  HWY_DYNAMIC_DISPATCH(AxpyDouble)(alpha, x.data(), y.data(), x.size());
}

void AddMultiples(std::span<const float> alphas, std::span<const float* const> xs,
                  std::span<float> y) {
  HWY_DYNAMIC_DISPATCH(AddMultiplesOf)(alphas, xs.data(), y);
}

size_t GatherNonZeros(std::span<const float> dense, uint32_t* positions, float* values) {
  return HWY_DYNAMIC_DISPATCH(GatherNonZerosOf)(dense, positions, values);
}

void MultiplyRow(SparseRow<float> row, MatrixView<const float> x, std::span<float> result) {
  HWY_DYNAMIC_DISPATCH(MultiplyRowFloat)(row, x, result.data());
}
void MultiplyRow(SparseRow<double> row, MatrixView<const double> x, std::span<double> result) {
  HWY_DYNAMIC_DISPATCH(MultiplyRowDouble)(row, x, result.data());
}

}  // namespace rankfold
#endif
