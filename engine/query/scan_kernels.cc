#include "engine/query/scan_kernels.h"

#include <algorithm>
#include <limits>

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
    __builtin_prefetch(scales + size + i);  // the next block's
    hn::StoreU(hn::Mul(hn::LoadU(tag, scales + i), hn::LoadU(tag, scores + i)), tag, scores + i);
  }
  for (; i < size; ++i) scores[i] *= scales[i];
}

void ScaleAllOn(float scale, float* scores, size_t size) {
  const hn::ScalableTag<float> tag;
  size_t i = 0;
  for (; i + hn::Lanes(tag) <= size; i += hn::Lanes(tag)) {
    hn::StoreU(hn::Mul(hn::Set(tag, scale), hn::LoadU(tag, scores + i)), tag, scores + i);
  }
  for (; i < size; ++i) scores[i] *= scale;
}

// The greatest of `floor`, the values, and the values times `mirror`.
float LargestOn(const float* values, size_t size, float floor, float mirror) {
  const hn::ScalableTag<float> tag;
  const size_t lanes = hn::Lanes(tag);
  auto largest = hn::Set(tag, floor);
  size_t i = 0;
  for (; i + 2 * lanes <= size; i += 2 * lanes) {
    const auto even = hn::LoadU(tag, values + i);
    const auto odd = hn::LoadU(tag, values + i + lanes);
    const auto mirrored = hn::Mul(hn::Min(even, odd), hn::Set(tag, mirror));
    largest = hn::Max(largest, hn::Max(hn::Max(even, odd), mirrored));
  }
  floor = hn::GetLane(hn::MaxOfLanes(tag, largest));
  for (; i < size; ++i) floor = std::max({floor, values[i], mirror * values[i]});
  return floor;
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
HWY_EXPORT(ScaleAllOn);
HWY_EXPORT(LargestOn);
HWY_EXPORT(NextAtLeastOn);

void ScaleEach(std::span<const float> scales, std::span<float> scores) {
  HWY_DYNAMIC_DISPATCH(ScaleEachOn)(scales.data(), scores.data(), scores.size());
}

void ScaleAll(float scale, std::span<float> scores) {
  HWY_DYNAMIC_DISPATCH(ScaleAllOn)(scale, scores.data(), scores.size());
}

float Largest(std::span<const float> values) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return HWY_DYNAMIC_DISPATCH(LargestOn)(values.data(), values.size(), -kInfinity, 1);
}

float LargestSize(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(LargestOn)(values.data(), values.size(), 0, -1);
}

size_t NextAtLeast(std::span<const float> scores, size_t first, float threshold) {
  return HWY_DYNAMIC_DISPATCH(NextAtLeastOn)(scores.data(), scores.size(), first, threshold);
}

}  // namespace rankfold
#endif
