#include "engine/model/rating/rating.h"

#include <catch2/catch.hpp>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "engine/linalg/dense.h"
#include "engine/linalg/random.h"
#include "engine/model/rating/belief.h"
#include "engine/model/weighting.h"

namespace rankfold {
namespace {

// The product of two vectors of six uniform numbers; its standard deviation is about 0.8.
double PlantedRating(size_t user, size_t item) {
  Random tastes(2, user);
  Random traits(3, item);
  double sum = 0;
  for (int k = 0; k < 6; ++k) sum += 4 * (tastes.Uniform() - 0.5) * (traits.Uniform() - 0.5);
  return sum;
}

using RatingRule = std::function<std::optional<double>(size_t user, size_t item)>;

struct RatingTrial {
  Dataset dataset;
  Model model;

  RatingTrial(size_t users, size_t items, const RatingRule& rule, const Context& context) {
    dataset.matrix.columns = items;
    for (size_t user = 0; user < users; ++user) {
      for (uint32_t item = 0; item < items; ++item) {
        if (const std::optional<double> rating = rule(user, item))
          dataset.matrix.Add(item, *rating);
      }
      dataset.matrix.EndRow();
    }
    model.data.lowest = std::ranges::min(dataset.matrix.values);
    model.data.highest = std::ranges::max(dataset.matrix.values);
    model.columns.counts = Array<uint32_t>::Own(dataset.ColumnCounts());
    FitRatings(dataset, {}, context, model);
  }

  Prediction Predict(size_t user, std::optional<Position> item) const {
    std::vector<Cell> history;
    ReadHistory(dataset, user, history);
    return MakeRatingPredictor(model)->Predict(Space(model.columns), history, {&item, 1})[0];
  }
};

// Each user rates each item with this chance, and with noise of 0.3.
RatingRule PlantedRule(double chance) {
  return [chance, random = Random(1)](size_t user, size_t item) mutable -> std::optional<double> {
    if (random.Uniform() >= chance) return std::nullopt;
    return PlantedRating(user, item) + 0.3 * random.Gaussian();
  };
}

// The normal equations of a row's free slots, in double, for partners that are known exactly.
struct RidgeOracle {
  Matrix<double> precision;
  std::vector<double> mean;

  RidgeOracle(const RowProblem& problem, const Matrix<float>& partners,
              std::span<const Observation> observations)
      : precision(partners.columns(), partners.columns()), mean(partners.columns()) {
    const size_t width = partners.columns();
    for (size_t i = 0; i < width; ++i) {
      precision(i, i) = problem.prior_precision[i * width + i];
      mean[i] = precision(i, i) * problem.prior_mean[i];
      for (size_t n = 0; n < partners.rows() && i != problem.side; ++n) {
        const double scaled = partners(n, i) / problem.noise;
        mean[i] += scaled * (observations[n].rating - partners(n, problem.side));
        for (size_t j = 0; j < width; ++j) {
          if (j != problem.side) precision(i, j) += scaled * partners(n, j);
        }
      }
    }
    REQUIRE(CholeskyFactor(precision.View()));
    CholeskySolve<double>(precision, mean);
    CholeskyInvert(precision.View());
    precision(problem.side, problem.side) = 0;
  }

  const Matrix<double>& Covariance() const { return precision; }
};

TEST_CASE("A belief is the posterior of a ridge regression, on every instruction set") {
  const size_t width = GENERATE(kWidthStep, kMaxWidth);
  const size_t count = GENERATE(0, 1, 7, 1030);
  const RatingSide side = GENERATE(kUserSide, kItemSide);
  Random random(count);
  Matrix<float> partners(count, width);
  Matrix<float> beliefs(count, BeliefSize(width));
  std::vector<Observation> observations;
  for (size_t n = 0; n < count; ++n) {
    for (float& value : partners.Row(n)) value = static_cast<float>(0.3 * random.Gaussian());
    SetCertainBelief(partners.Row(n), beliefs.Row(n));
    observations.push_back({static_cast<float>(random.Gaussian()), &beliefs(n, 0)});
  }
  std::vector<float> prior_mean(width, 0.25F);
  prior_mean[side] = 1;
  std::vector<float> precision(width * width);
  for (size_t i = 0; i < width; ++i) precision[i * width + i] = 2 + static_cast<float>(i);
  std::vector<float> evidence(BeliefSize(width));
  const RowProblem problem = {side, prior_mean, precision, evidence, count, 0.5F};
  const RidgeOracle oracle(problem, partners, observations);

  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::ranges::fill(evidence, 0.0F);
    AddEvidence(width, observations, evidence);
    std::vector<float> belief(evidence.size());
    SolveBelief(problem, belief);
    hwy::SetSupportedTargetsForTest(0);
    const double weight = belief[WeightSlot(width)];
    double worst = 0;
    for (size_t i = 0; i < width; ++i) {
      worst = std::max(worst, std::abs(belief[i] / weight - oracle.mean[i]));
      for (size_t j = 0; j <= i; ++j) {
        const double moment = oracle.Covariance()(i, j) + oracle.mean[i] * oracle.mean[j];
        worst = std::max(worst, std::abs(belief[MomentSlot(width, i, j)] / weight - moment));
      }
    }
    CHECK(worst < 3e-4);
  }
}

TEST_CASE("Many users are fitted in batches, with more factors, and the bytes repeat") {
  const RatingTrial trial(5000, 200, PlantedRule(0.26), {.threads = 2});
  REQUIRE(trial.model.rating.width == kMaxWidth);
  double squares = 0;
  for (size_t user = 0; user < 5000; user += 10) {
    squares +=
        std::pow(trial.Predict(user, user % 199).rating - PlantedRating(user, user % 199), 2);
  }
  // Six factors from 52 ratings with noise of 0.3 cannot be better than 0.3 sqrt(6 / 52) = 0.1.
  CHECK(std::sqrt(squares / 500) < 0.14);

  const RatingTrial again(5000, 200, PlantedRule(0.26), {.threads = 2});
  CHECK(std::ranges::equal(trial.model.columns.predictor.values.Read(),
                           again.model.columns.predictor.values.Read()));
}

TEST_CASE("A user who gives 30,000 items the same rating does not spoil the others") {
  const RatingRule others = PlantedRule(0.3);
  const auto rule = [&](size_t user, size_t item) -> std::optional<double> {
    if (user == 0) return 3;
    return item < 150 ? others(user, item) : std::nullopt;
  };
  const RatingTrial trial(200, 30'000, rule, {.threads = 1});
  double squares = 0;
  for (size_t user = 1; user < 200; ++user) {
    squares +=
        std::pow(trial.Predict(user, user % 150).rating - PlantedRating(user, user % 150), 2);
  }
  CHECK(std::sqrt(squares / 199) < 0.25);
  CHECK(trial.Predict(0, 20'000).rating == Approx(3).margin(0.05));
}

TEST_CASE("Fitting ratings can be cancelled") {
  double reached = 0;
  const Context context = {.on_progress =
                               [&](std::string_view stage, double fraction) {
                                 if (stage == "fitting ratings") reached = fraction;
                               },
                           .is_cancelled = [&] { return reached > 0.25; }};
  CHECK_THROWS_AS(RatingTrial(100, 100, PlantedRule(0.3), context), Cancelled);
  CHECK(reached < 0.5);
}

}  // namespace
}  // namespace rankfold
