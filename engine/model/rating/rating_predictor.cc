// Every user is solved from its history, against the items' beliefs; a new item, against the
// beliefs of the users who rated it. With no ratings the belief is the prior, which gives the
// averages.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "engine/linalg/kernels.h"
#include "engine/model/rating/belief.h"
#include "engine/model/rating/features.h"
#include "engine/model/rating/prior.h"
#include "engine/model/rating/rating.h"

namespace rankfold {
namespace {

// A row that is not fitted, or is solved anew.
struct FoldedRow {
  std::vector<float> belief;
  std::array<float, kFeatures> features = {};
};

class RatingPredictor : public Predictor {
 public:
  explicit RatingPredictor(const Model& model)
      : model_(model),
        rating_(model.rating),
        size_(BeliefSize(rating_.width)),
        unknown_item_(RatingPredictor::PlaceColumn({})) {}

  std::vector<Prediction> Predict(const Space& columns, History history,
                                  std::span<const std::optional<Position>> targets) const override {
    const std::vector<float> user = FoldUser(columns, history).belief;
    std::vector<Prediction> predictions;
    predictions.reserve(targets.size());
    for (const std::optional<Position>& target : targets) {
      const bool known = target && columns.Count(*target) > 0;
      predictions.push_back(PredictOne(user, known ? columns.Predictor(*target) : unknown_item_));
    }
    return predictions;
  }

  std::vector<float> PlaceColumn(std::span<const Contribution> entries) const override {
    const Space fitted(model_.columns);
    std::vector<float> placed = Fold(kItemSide, entries.size(), [&](size_t i, auto&& add) {
                                  const FoldedRow user = FoldUser(fitted, entries[i].history);
                                  add(entries[i].value, user.belief, user.features,
                                      CountDamping(entries[i].history.size()));
                                }).belief;
    // It has no part in the singular vectors, so it does not move its users' coordinates.
    placed.resize(size_ + kFeatures);
    return placed;
  }

 private:
  FoldedRow FoldUser(const Space& columns, History history) const {
    return Fold(kUserSide, history.size(), [&](size_t i, auto&& add) {
      const std::span<const float> item = columns.Predictor(history[i].position);
      add(history[i].value, item.first(size_), item.subspan(size_), 1);
    });
  }

  // partner(i, add) calls add(rating, belief, coordinates, their damping) for the i-th rating.
  FoldedRow Fold(RatingSide side, size_t count, auto&& partner) const {
    const size_t width = rating_.width;
    FoldedRow row = {.belief = std::vector<float>(size_)};
    std::vector<float> evidence(size_);
    std::vector<float> block(size_);
    for (size_t first = 0; first < count; first += kEvidenceBlock) {
      for (size_t i = first; i < std::min(count, first + kEvidenceBlock); ++i) {
        partner(i, [&](double rating, std::span<const float> belief,
                       std::span<const float> coordinates, float damping) {
          AddEvidence(width, rating_.Standardize(OnScale(rating)), belief, block);
          Axpy(damping * CountDamping(count), coordinates, row.features);
        });
      }
      Axpy(1.0F, block, evidence);
      std::ranges::fill(block, 0.0F);
    }
    const RatingPrior& prior = side == kUserSide ? rating_.users : rating_.items;
    SetCountFeatures(prior, count, row.features);
    std::vector<float> mean(width);
    for (size_t k = 0; k < kFeatures; ++k)
      Axpy(row.features[k], CoefficientsOf(prior).Row(k), mean);
    RowProblem problem = {side, mean, prior.precision, evidence, count, rating_.noise};
    // The belief and the weight depend on each other, weakly.
    for (int round = 0; round < 3; ++round) {
      SolveBelief(problem, row.belief);
      problem.weight = row.belief[WeightSlot(width)];
    }
    return row;
  }

  Prediction PredictOne(std::span<const float> user, std::span<const float> item) const {
    const Product product = ProductOf(rating_.width, user, item);
    const size_t weight = WeightSlot(rating_.width);
    const double variance = product.variance + rating_.noise / (user[weight] * item[weight]);
    return {.rating = OnScale(rating_.mean + rating_.deviation * product.mean),
            .stddev = rating_.deviation * std::sqrt(variance)};
  }

  double OnScale(double rating) const {
    return std::clamp(rating, model_.data.lowest, model_.data.highest);
  }

  const Model& model_;
  const RatingModel& rating_;
  size_t size_;  // of a belief
  std::vector<float> unknown_item_;
};

}  // namespace

std::unique_ptr<Predictor> MakeRatingPredictor(const Model& model) {
  return std::make_unique<RatingPredictor>(model);
}

}  // namespace rankfold
