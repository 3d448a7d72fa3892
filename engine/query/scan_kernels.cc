#include "engine/query/scan_kernels.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/query/scan_kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void MultiplyVectorOn(const MatrixView<const float>& rows, const float* x, float* products) {
  constexpr size_t kTogether = 4;
  const hn::ScalableTag<float> tag;
  const size_t lanes = hn::Lanes(tag);
  const size_t width = rows.columns;
  size_t row = 0;
  if (width >= lanes) {
    // The last vector ends where the row does; lanes that were already counted are zero in it.
    const size_t last = width - lanes;
    const size_t whole = (width - 1) / lanes * lanes;
    const auto x_last = hn::IfThenZeroElse(hn::FirstN(tag, whole - last), hn::LoadU(tag, x + last));
    for (; row + kTogether <= rows.rows; row += kTogether) {
      hn::Vec<decltype(tag)> sums[kTogether];
#pragma GCC unroll 4
      for (size_t r = 0; r < kTogether; ++r) {
        sums[r] = hn::Mul(x_last, hn::LoadU(tag, &rows(row + r, last)));
      }
      for (size_t d = 0; d < whole; d += lanes) {
        const auto part = hn::LoadU(tag, x + d);
#pragma GCC unroll 4
        for (size_t r = 0; r < kTogether; ++r) {
          sums[r] = hn::MulAdd(part, hn::LoadU(tag, &rows(row + r, d)), sums[r]);
        }
      }
#pragma GCC unroll 4
      for (size_t r = 0; r < kTogether; ++r) {
        products[row + r] = hn::GetLane(hn::SumOfLanes(tag, sums[r]));
      }
    }
  }
  for (; row < rows.rows; ++row) {
    products[row] = std::inner_product(x, x + width, rows.Row(row).data(), 0.0F);
  }
}

void ScaleEachOn(const float* scales, float* scores, size_t size) {
  const hn::ScalableTag<float> tag;
  size_t i = 0;
  for (; i + hn::Lanes(tag) <= size; i += hn::Lanes(tag)) {
    hn::StoreU(hn::Mul(hn::LoadU(tag, scales + i), hn::LoadU(tag, scores + i)), tag, scores + i);
  }
  for (; i < size; ++i) scores[i] *= scales[i];
}

size_t NextAtLeastOn(const float* scores, size_t size, size_t i, float threshold) {
  const hn::ScalableTag<float> tag;
  const auto least = hn::Set(tag, threshold);
  for (; i + hn::Lanes(tag) <= size; i += hn::Lanes(tag)) {
    const auto reaches = hn::Ge(hn::LoadU(tag, scores + i), least);
    if (!hn::AllFalse(tag, reaches)) return i + hn::FindFirstTrue(tag, reaches);
  }
  while (i < size && !(scores[i] >= threshold)) ++i;
  return i;
}

}  // namespace rankfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold {

HWY_EXPORT(MultiplyVectorOn);
HWY_EXPORT(ScaleEachOn);
HWY_EXPORT(NextAtLeastOn);

void MultiplyVector(MatrixView<const float> rows, std::span<const float> x,
                    std::span<float> products) {
  HWY_DYNAMIC_DISPATCH(MultiplyVectorOn)(rows, x.data(), products.data());
}

void ScaleEach(std::span<const float> scales, std::span<float> scores) {
  HWY_DYNAMIC_DISPATCH(ScaleEachOn)(scales.data(), scores.data(), scores.size());
}

size_t NextAtLeast(std::span<const float> scores, size_t first, float threshold) {
  return HWY_DYNAMIC_DISPATCH(NextAtLeastOn)(scores.data(), scores.size(), first, threshold);
}

}  // namespace rankfold
#endif
