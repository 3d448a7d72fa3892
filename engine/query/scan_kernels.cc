#include "engine/query/scan_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/query/scan_kernels.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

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

HWY_EXPORT(ScaleEachOn);
HWY_EXPORT(NextAtLeastOn);

void ScaleEach(std::span<const float> scales, std::span<float> scores) {
  HWY_DYNAMIC_DISPATCH(ScaleEachOn)(scales.data(), scores.data(), scores.size());
}

size_t NextAtLeast(std::span<const float> scores, size_t first, float threshold) {
  return HWY_DYNAMIC_DISPATCH(NextAtLeastOn)(scores.data(), scores.size(), first, threshold);
}

}  // namespace rankfold
#endif
