// The posterior of one user's or item's vector x, given its ratings r of vectors y with weights w:
//
//   G = sum w E[y y'],   h = sum w r E[y],   t = own weight / noise
//   C = (prior precision + t G)^-1,   E[x] = m + t C (h - G m),   E[x x'] = C + E[x] E[x]'
//
// where m is the prior's mean. A belief is a row of floats: w E[x], the lower triangle of
// w E[x x'], and w. Evidence is laid out alike, as h, G and sum w r^2, so it is a sum of beliefs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace rankfold {

// A vector's width is a multiple of kWidthStep, which is a cache line of floats.
constexpr size_t kWidthStep = 16;
constexpr size_t kMaxWidth = 32;

// Also the slot in which that side's vectors hold the constant 1. Their bias is in the other's.
enum RatingSide : uint8_t { kUserSide = 0, kItemSide = 1 };

// Where element (row, column) of the lower triangle is in a belief.
constexpr size_t MomentSlot(size_t width, size_t row, size_t column) {
  return width + row * (row + 1) / 2 + column;
}
constexpr size_t WeightSlot(size_t width) { return MomentSlot(width, width, 0); }
constexpr size_t BeliefSize(size_t width) {
  return (WeightSlot(width) / kWidthStep + 1) * kWidthStep;
}

// The belief, with weight 1, that the vector is exactly this one.
void SetCertainBelief(std::span<const float> vector, std::span<float> belief);

// One of a row's ratings, with the belief about the item that got it, or the user who gave it.
struct Observation {
  float rating = 0;
  const float* belief = nullptr;
};

void AddEvidence(size_t width, std::span<const Observation> observations,
                 std::span<float> evidence);

struct RowProblem {
  RatingSide side = kUserSide;
  std::span<const float> prior_mean;  // its size is the width
  std::span<const float> prior_precision;
  std::span<const float> evidence;
  size_t count = 0;  // of the ratings in the evidence
  float noise = 1;
  float weight = 1;  // the last estimate
};

// Writes the belief, under a new estimate of the row's weight. Returns the expected sum of squared
// errors, each weighted by its user and its item. The belief may overwrite the evidence.
float SolveBelief(const RowProblem& problem, std::span<float> belief);

struct Product {
  double mean = 0;
  double variance = 0;
};

// Of x . y, for the beliefs of a user and an item.
Product ProductOf(size_t width, std::span<const float> user, std::span<const float> item);

}  // namespace rankfold
