#include "engine/model/blend/row_system.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/model/blend/row_system.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::blend::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using RowTag = hn::CappedTag<float, RowSystem::kWidthStep>;
using RowEntries = std::span<const RowSystem::Entry>;

// result += sum (with_targets t - c y'x) y over kCount entries, which share the loads of x and of
// the result.
template <size_t kCount>
HWY_INLINE void AddEntries(const RowSystem::Entry* entries, float with_targets, size_t width,
                           const float* HWY_RESTRICT x, float* HWY_RESTRICT result) {
  const RowTag tag;
  const float* vectors[kCount];
  hn::Vec<RowTag> sums[kCount];
#pragma GCC unroll 8
  for (size_t e = 0; e < kCount; ++e) {
    vectors[e] = entries[e].vector;
    sums[e] = hn::Zero(tag);
  }
  for (size_t i = 0; i < width; i += hn::Lanes(tag)) {
    const auto part = hn::LoadU(tag, x + i);
#pragma GCC unroll 8
    for (size_t e = 0; e < kCount; ++e) {
      sums[e] = hn::MulAdd(part, hn::LoadU(tag, vectors[e] + i), sums[e]);
    }
  }
#pragma GCC unroll 8
  for (size_t e = 0; e < kCount; ++e) {
    sums[e] = hn::NegMulAdd(hn::Set(tag, entries[e].confidence), hn::SumOfLanes(tag, sums[e]),
                            hn::Set(tag, with_targets * entries[e].target));
  }
  for (size_t i = 0; i < width; i += hn::Lanes(tag)) {
    auto part = hn::LoadU(tag, result + i);
#pragma GCC unroll 8
    for (size_t e = 0; e < kCount; ++e) {
      part = hn::MulAdd(sums[e], hn::LoadU(tag, vectors[e] + i), part);
    }
    hn::StoreU(part, tag, result + i);
  }
}

// result = with_targets (the right side) - (the matrix) x.
void Residual(RowEntries entries, float with_targets, size_t width, const float* x, float* result) {
  constexpr size_t kGroup = 8;
  const RowTag tag;
  for (size_t i = 0; i < width; i += hn::Lanes(tag)) {
    hn::StoreU(hn::Neg(hn::LoadU(tag, x + i)), tag, result + i);
  }
  size_t e = 0;
  for (; e + kGroup <= entries.size(); e += kGroup) {
    AddEntries<kGroup>(&entries[e], with_targets, width, x, result);
  }
  for (; e + 2 <= entries.size(); e += 2)
    AddEntries<2>(&entries[e], with_targets, width, x, result);
  if (e < entries.size()) AddEntries<1>(&entries[e], with_targets, width, x, result);
}

HWY_INLINE float InnerProduct(size_t width, const float* x, const float* y) {
  const RowTag tag;
  auto sum = hn::Zero(tag);
  for (size_t i = 0; i < width; i += hn::Lanes(tag)) {
    sum = hn::MulAdd(hn::LoadU(tag, x + i), hn::LoadU(tag, y + i), sum);
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

// result = alpha x + y.
HWY_INLINE void Combine(size_t width, float alpha, const float* x, const float* y, float* result) {
  const RowTag tag;
  for (size_t i = 0; i < width; i += hn::Lanes(tag)) {
    hn::StoreU(hn::MulAdd(hn::Set(tag, alpha), hn::LoadU(tag, x + i), hn::LoadU(tag, y + i)), tag,
               result + i);
  }
}

// `work` holds three vectors.
void ConjugateGradients(RowEntries entries, size_t width, int steps, float* x, float* work) {
  float* residual = work;
  float* direction = work + width;
  float* product = work + 2 * width;  // minus the matrix times the direction
  Residual(entries, 1, width, x, residual);
  std::copy_n(residual, width, direction);
  float square = InnerProduct(width, residual, residual);
  const float enough = std::max(1e-12F * square, 1e-30F);
  for (int step = 0; step < steps && square > enough; ++step) {
    Residual(entries, 0, width, direction, product);
    const float length = -square / InnerProduct(width, direction, product);
    Combine(width, length, direction, x, x);
    Combine(width, length, product, residual, residual);
    const float previous = square;
    square = InnerProduct(width, residual, residual);
    Combine(width, square / previous, direction, residual, direction);
  }
}

}  // namespace rankfold::blend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold::blend {

HWY_EXPORT(ConjugateGradients);

void RowSystem::Refine(std::span<float> x, int steps) {
  work_.resize(3 * x.size());
  HWY_DYNAMIC_DISPATCH(ConjugateGradients)(entries, x.size(), steps, x.data(), work_.data());
}

std::vector<float> RowSystem::Solve(size_t width) {
  constexpr int kMostSteps = 200;
  std::vector<float> x(width);
  Refine(x, kMostSteps);
  return x;
}

}  // namespace rankfold::blend
#endif
