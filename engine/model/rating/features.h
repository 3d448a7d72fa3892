// What is known of a user or an item before the values of its ratings are read. What people choose
// to rate says much about their taste, so a row's features are
//
//   its singular coordinates in N = Du^-1/2 R Di^-1/2,   the log of its count,   1
//
// R holds 1 for each rating; Du and Di hold the counts plus a constant. With N ~ U S V', a user's
// coordinates are its row of N V, and an item's are its row of N' N V.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/base/team.h"
#include "engine/linalg/matrix.h"
#include "engine/linalg/sparse.h"
#include "engine/model/rating/rating_model.h"

namespace rankfold {

constexpr size_t kCoordinates = 30;
constexpr size_t kFeatures = kCoordinates + 2;
constexpr size_t kConstantFeature = kFeatures - 1;

// An element of Du^-1/2 or Di^-1/2.
float CountDamping(size_t count);

// Turns the sum of the damped coordinates of a row's partners into the row's features. A user's
// partners are rows of Di^-1/2 V, and an item's are rows of Du^-1/2 N V.
void FinishFeatures(const RatingPrior& prior, size_t count, std::span<float> features);

// The features of a row with no ratings are zeros. In a team, a process has those of its own rows.
struct RatingFeatures {
  Matrix<float> users;
  Matrix<float> items;
  Matrix<double> right;  // V, which is narrower than kCoordinates if the rank of N is
};

// Takes the ratings by user, and the number of each item's. Sets what FinishFeatures reads in the
// model's priors.
RatingFeatures FindFeatures(const SparseView<float>& users, std::span<const uint32_t> item_counts,
                            const Shares& items, uint64_t seed, const Context& context,
                            RatingModel& model);

}  // namespace rankfold
