#include "engine/model/rating/belief.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/linalg/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/model/rating/belief.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

// LAPACK takes ten times as long on matrices this small.
HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Lanes = hn::CappedTag<float, kWidthStep>;

template <size_t kWidth>
struct alignas(64) Line : std::array<float, kWidth> {};
template <size_t kWidth>
using Square = std::array<Line<kWidth>, kWidth>;

// sum += factor row.
template <size_t kWidth>
HWY_INLINE void AddScaled(float factor, const Line<kWidth>& row, Line<kWidth>& sum) {
  const Lanes tag;
#pragma GCC unroll 8
  for (size_t i = 0; i < kWidth; i += hn::Lanes(tag)) {
    hn::Store(hn::MulAdd(hn::Set(tag, factor), hn::Load(tag, &row[i]), hn::Load(tag, &sum[i])), tag,
              &sum[i]);
  }
}

template <size_t kWidth>
HWY_INLINE Line<kWidth> Scaled(float factor, const Line<kWidth>& row) {
  Line<kWidth> scaled = {};
  AddScaled(factor, row, scaled);
  return scaled;
}

// The inverse of a positive definite A less its row and column `fixed`, which come out as zeros.
// Elimination gives the triangular W with W A W' = D, and rounding cannot make W' D^-1 W
// indefinite. At step k, `inverse` holds that product so far above row k, and W from there on.
template <size_t kWidth>
HWY_INLINE void InvertWithout(size_t fixed, Square<kWidth>& matrix, Square<kWidth>& inverse) {
  for (size_t i = 0; i < kWidth; ++i) {
    inverse[i] = {};
    inverse[i][i] = 1;
  }
  for (size_t k = 0; k < kWidth; ++k) {
    const float reciprocal = k == fixed ? 0 : 1 / matrix[k][k];
    const Line<kWidth> pivot_row = Scaled(-reciprocal, matrix[k]);
    const Line<kWidth> down = Scaled(-reciprocal, inverse[k]);
    const Line<kWidth> up = Scaled(reciprocal, inverse[k]);
    for (size_t i = k + 1; i < kWidth; ++i) {
      AddScaled(matrix[k][i], pivot_row, matrix[i]);
      AddScaled(matrix[k][i], down, inverse[i]);
    }
    for (size_t i = 0; i < k; ++i) AddScaled(inverse[k][i], up, inverse[i]);
    inverse[k] = up;
  }
}

template <size_t kWidth>
float SolveAtWidth(const RowProblem& problem, float* belief) {
  // Outweighs the rounding in G, so that the precision is positive definite.
  constexpr float kDamping = 1e-4F;
  // A row's weight is estimated as if it had this many more ratings with the usual error.
  constexpr std::array<float, 2> kUsualRatings = {20, 60};
  const float trust = problem.weight / problem.noise;

  Square<kWidth> gram;
  const float* packed = &problem.evidence[kWidth];
  for (size_t i = 0; i < kWidth; ++i) {
    for (size_t j = 0; j <= i; ++j) gram[i][j] = gram[j][i] = *packed++;
  }
  Line<kWidth> mean;
  Line<kWidth> pull;
  Square<kWidth> precision;
  std::copy_n(problem.prior_mean.data(), kWidth, mean.data());
  std::copy_n(problem.evidence.data(), kWidth, pull.data());
  for (size_t i = 0; i < kWidth; ++i) {
    std::copy_n(&problem.prior_precision[i * kWidth], kWidth, precision[i].data());
    AddScaled(trust, gram[i], precision[i]);
    precision[i][i] *= 1 + kDamping;
    AddScaled(-mean[i], gram[i], pull);
  }
  Square<kWidth> moment;
  InvertWithout(problem.side, precision, moment);
  for (size_t i = 0; i < kWidth; ++i) AddScaled(trust * pull[i], moment[i], mean);
  for (size_t i = 0; i < kWidth; ++i) AddScaled(mean[i], mean, moment[i]);

  const float squares = std::max(
      0.0F, problem.evidence[WeightSlot(kWidth)] - 2 * Dot(problem.evidence.first(kWidth), mean) +
                Dot({gram[0].data(), kWidth * kWidth}, {moment[0].data(), kWidth * kWidth}));
  const float usual = kUsualRatings[problem.side];
  const float weight =
      (usual + static_cast<float>(problem.count)) / (usual + squares / problem.noise);

  // Each row is written whole, and the next one overwrites what lies past the diagonal.
  std::copy_n(Scaled(weight, mean).data(), kWidth, belief);
  for (size_t i = 0; i < kWidth; ++i) {
    std::copy_n(Scaled(weight, moment[i]).data(), kWidth, belief + MomentSlot(kWidth, i, 0));
  }
  belief[WeightSlot(kWidth)] = weight;
  return weight * squares;
}

float SolveAtAnyWidth(const RowProblem& problem, float* belief) {
  return problem.prior_mean.size() == kMaxWidth ? SolveAtWidth<kMaxWidth>(problem, belief)
                                                : SolveAtWidth<kWidthStep>(problem, belief);
}

// Adds kCount observations in one pass, and meanwhile fetches the beliefs of as many `ahead`.
template <size_t kCount>
HWY_INLINE void AddGroup(size_t width, const Observation* group, const Observation* ahead,
                         float* HWY_RESTRICT evidence) {
  const Lanes tag;
  float squares = evidence[WeightSlot(width)];
  for (size_t slot = 0; slot < width; slot += hn::Lanes(tag)) {
    auto sum = hn::LoadU(tag, evidence + slot);
#pragma GCC unroll 4
    for (size_t j = 0; j < kCount; ++j) {
      hwy::Prefetch(ahead[j].belief + slot);
      sum = hn::MulAdd(hn::Set(tag, group[j].rating), hn::LoadU(tag, group[j].belief + slot), sum);
    }
    hn::StoreU(sum, tag, evidence + slot);
  }
  for (size_t slot = width; slot < BeliefSize(width); slot += hn::Lanes(tag)) {
    auto sum = hn::LoadU(tag, evidence + slot);
#pragma GCC unroll 4
    for (size_t j = 0; j < kCount; ++j) {
      hwy::Prefetch(ahead[j].belief + slot);
      sum = hn::Add(sum, hn::LoadU(tag, group[j].belief + slot));
    }
    hn::StoreU(sum, tag, evidence + slot);
  }
  for (size_t j = 0; j < kCount; ++j) {
    squares += group[j].rating * group[j].rating * group[j].belief[WeightSlot(width)];
  }
  evidence[WeightSlot(width)] = squares;
}

void AddObservations(size_t width, std::span<const Observation> all, float* evidence) {
  constexpr size_t kGroup = 4;
  size_t i = 0;
  for (; i + kGroup <= all.size(); i += kGroup) {
    AddGroup<kGroup>(width, &all[i], &all[std::min(i + kGroup, all.size() - kGroup)], evidence);
  }
  for (; i < all.size(); ++i) AddGroup<1>(width, &all[i], &all.back(), evidence);
}

}  // namespace rankfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold {

HWY_EXPORT(SolveAtAnyWidth);
HWY_EXPORT(AddObservations);

float SolveBelief(const RowProblem& problem, std::span<float> belief) {
  return HWY_DYNAMIC_DISPATCH(SolveAtAnyWidth)(problem, belief.data());
}

void SetCertainBelief(std::span<const float> vector, std::span<float> belief) {
  const size_t width = vector.size();
  for (size_t i = 0; i < width; ++i) {
    belief[i] = vector[i];
    for (size_t j = 0; j <= i; ++j) belief[MomentSlot(width, i, j)] = vector[i] * vector[j];
  }
  belief[WeightSlot(width)] = 1;
}

void AddEvidence(size_t width, std::span<const Observation> observations,
                 std::span<float> evidence) {
  // A long row is summed by blocks, so that its sums do not drift.
  constexpr size_t kBlock = 512;
  if (observations.size() <= kBlock) {
    HWY_DYNAMIC_DISPATCH(AddObservations)(width, observations, evidence.data());
    return;
  }
  for (size_t first = 0; first < observations.size(); first += kBlock) {
    std::array<float, BeliefSize(kMaxWidth)> block = {};
    AddEvidence(width, observations.subspan(first, std::min(kBlock, observations.size() - first)),
                block);
    Axpy(1.0F, std::span(block).first(evidence.size()), evidence);
  }
}

Product ProductOf(size_t width, std::span<const float> user, std::span<const float> item) {
  const size_t end = WeightSlot(width);
  const double weight = double{user[end]} * item[end];
  const double mean = Dot(user.first(width), item.first(width)) / weight;
  double square = 2 * Dot(user.first(end).subspan(width), item.first(end).subspan(width));
  for (size_t i = 0; i < width; ++i) {
    square -= user[MomentSlot(width, i, i)] * item[MomentSlot(width, i, i)];
  }
  return {.mean = mean, .variance = std::max(0.0, square / weight - mean * mean)};
}

}  // namespace rankfold
#endif
