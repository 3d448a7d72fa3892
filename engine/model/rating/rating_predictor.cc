// Every user is solved from its history, against the items' beliefs; a new item, against the
// beliefs of the users who rated it. With no ratings the belief is the prior, which gives the
// averages.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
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
  std::array<float, kFeatures> partners = {};  // the sum of their damped coordinates
  std::vector<float> evidence;
  std::vector<float> belief;

  explicit FoldedRow(size_t size) : evidence(size), belief(size) {}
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
    FoldedRow item(size_);
    for (const Contribution& entry : entries) {
      const FoldedRow user = FoldUser(fitted, entry.history);
      const Observation observation = Observe(entry.value, user.belief);
      AddEvidence(rating_.width, {&observation, 1}, item.evidence);
      const float damping = CountDamping(entry.history.size());
      Axpy(damping * damping, user.partners, item.partners);
    }
    Solve(kItemSide, entries.size(), item);
    // It has no part in the singular vectors, so it does not move its users' coordinates.
    item.belief.resize(size_ + kFeatures);
    return std::move(item.belief);
  }

 private:
  Observation Observe(double rating, std::span<const float> belief) const {
    return {rating_.Standardize(OnScale(rating)), belief.data()};
  }

  FoldedRow FoldUser(const Space& columns, History history) const {
    FoldedRow user(size_);
    std::vector<Observation> observations;
    observations.reserve(history.size());
    for (const Cell& cell : history) {
      const std::span<const float> item = columns.Predictor(cell.position);
      observations.push_back(Observe(cell.value, item));
      Axpy(1.0F, item.subspan(size_), user.partners);
    }
    AddEvidence(rating_.width, observations, user.evidence);
    Solve(kUserSide, history.size(), user);
    return user;
  }

  // Sets the belief from the partners and the evidence.
  void Solve(RatingSide side, size_t count, FoldedRow& row) const {
    const size_t width = rating_.width;
    const RatingPrior& prior = side == kUserSide ? rating_.users : rating_.items;
    std::array<float, kFeatures> features = row.partners;
    FinishFeatures(prior, count, features);
    std::vector<float> mean(width);
    for (size_t k = 0; k < kFeatures; ++k) Axpy(features[k], CoefficientsOf(prior).Row(k), mean);
    RowProblem problem = {side, mean, prior.precision, row.evidence, count, rating_.noise};
    // The belief and the weight depend on each other, weakly.
    for (int round = 0; round < 3; ++round) {
      SolveBelief(problem, row.belief);
      problem.weight = row.belief[WeightSlot(width)];
    }
  }

  Prediction PredictOne(std::span<const float> user, std::span<const float> item) const {
    const Product product = ProductOf(rating_.width, user, item);
    const size_t weight = WeightSlot(rating_.width);
    const double variance = product.variance + rating_.noise / (user[weight] * item[weight]);
    // Ratings that stay on the scale cannot spread further than half its length.
    const double widest =
        std::max(rating_.deviation, model_.data.highest / 2 - model_.data.lowest / 2);
    return {.rating = OnScale(rating_.mean + rating_.deviation * product.mean),
            .stddev = std::min(widest, rating_.deviation * std::sqrt(variance))};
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
