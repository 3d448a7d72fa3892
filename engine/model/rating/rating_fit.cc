// A sweep solves every user and then every item. Users are solved a batch at a time and added into
// the items' evidence, so only the items' beliefs are ever held in full. In a team, the evidence
// is summed at the process that owns the item, which sends the new belief to all.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/base/stopwatch.h"
#include "engine/linalg/distributed.h"
#include "engine/linalg/kernels.h"
#include "engine/linalg/random.h"
#include "engine/linalg/svd.h"
#include "engine/model/rating/belief.h"
#include "engine/model/rating/features.h"
#include "engine/model/rating/prior.h"
#include "engine/model/rating/rating.h"
#include "engine/model/weighting.h"

namespace rankfold {
namespace {

constexpr std::string_view kRatingStage = "fitting ratings";
// Between these, sweeps go on while each lowers the noise by 1%.
constexpr int kFewestSweeps = 10;
constexpr int kMostSweeps = 25;
constexpr size_t kBlockRows = 32;

// More factors pay only where there are the ratings to learn them from.
size_t VectorWidth(const Dataset& dataset, const Team& team) {
  return dataset.Entries(team) < 250'000 ? kWidthStep : kMaxWidth;
}

// Small enough for its beliefs to stay in cache, and large enough to pay for a pass over the items.
size_t UsersPerBatch(const Dataset& dataset) {
  return std::min(dataset.matrix.rows(), std::max<size_t>(4096, dataset.matrix.columns / 8));
}

void SetScale(std::span<const double> ratings, const DataSummary& data, const Team& team,
              RatingModel& model) {
  // Mapping the ratings to [-1, 1] first keeps the sums finite and exact at any scale.
  const double middle = std::midpoint(data.lowest, data.highest);
  const double radius = data.highest - middle;
  model.mean = middle;
  if (radius == 0) return;
  double sum = 0;
  double squares = 0;
  for (const double rating : ratings) {
    const double value = (rating - middle) / radius;
    sum += value;
    squares += value * value;
  }
  sum = team.Total(sum);
  squares = team.Total(squares);
  const auto count = static_cast<double>(team.Total(ratings.size()));
  model.mean += radius * (sum / count);
  model.deviation = radius * std::sqrt(squares / count - (sum / count) * (sum / count));
}

std::vector<float> Standardized(std::span<const double> ratings, const RatingModel& model) {
  std::vector<float> values(ratings.size());
  std::ranges::transform(ratings, values.begin(),
                         [&](double rating) { return model.Standardize(rating); });
  return values;
}

// This process's users or items, while they are fitted.
struct FittedSide {
  RatingSide side = kUserSide;
  RatingPrior* prior = nullptr;
  std::vector<uint32_t> counts;
  Matrix<float> features;
  Matrix<double> feature_products;
  std::vector<float> weights;

  size_t size() const { return counts.size(); }

  void Start(size_t width, Matrix<float> its_features, const Team& team) {
    features = std::move(its_features);
    feature_products = Gramian(features.View());
    team.Sum(feature_products);
    weights.assign(size(), 1);
    StartPrior(side, width, *prior);
  }
};

// What some of a side's rows add to the estimates of the prior and the noise.
struct SideSums {
  Matrix<double> products;     // f E[x]' above E[x] E[x]'
  std::vector<double> belief;  // without the weights
  double squared_error = 0;

  explicit SideSums(size_t width) : products(kFeatures + width, width), belief(BeliefSize(width)) {}
};

class RatingFitter {
 public:
  RatingFitter(const Dataset& dataset, uint64_t seed, const Context& context, RatingModel& model)
      : model_(model),
        context_(context),
        team_(*context.team),
        ratings_(dataset.Entries(team_)),
        width_(model.width),
        size_(BeliefSize(width_)),
        values_(Standardized(dataset.matrix.values, model)),
        by_user_(dataset.matrix.View().WithValues(values_)),
        by_item_(Transpose(by_user_, context)),
        owners_(Shares::Even(team_, by_item_.rows())),
        users_{kUserSide, &model.users, RowLengths(by_user_.offsets)},
        items_{kItemSide, &model.items} {
    std::vector<uint32_t> counts = RowLengths(by_item_.offsets);
    team_.Sum(counts);
    items_.counts.assign(owners_.Own(counts).begin(), owners_.Own(counts).end());
    RatingFeatures features = FindFeatures(by_user_, counts, owners_, seed, context, model);
    users_.Start(width_, std::move(features.users), team_);
    items_.Start(width_, std::move(features.items), team_);
    user_beliefs_ = Matrix<float>(UsersPerBatch(dataset), size_);
    item_beliefs_ = Matrix<float>(owners_.total(), size_ + kFeatures);
    evidence_ = Matrix<float>(owners_.total(), size_);
    StartItems(features.right, seed);
  }

  void Sweep() {
    std::vector<uint64_t> added(owners_.total());  // of each item's ratings, to its evidence
    std::vector<SideSums> sums(4 * static_cast<size_t>(context_.threads), SideSums(width_));
    for (size_t first = 0; first < users_.size(); first += user_beliefs_.rows()) {
      const size_t count = std::min(user_beliefs_.rows(), users_.size() - first);
      Solve(users_, first, user_beliefs_.View().Rows(0, count), sums);
      AddToItems(first, first + count, added);
    }
    Estimate(users_, sums);
    std::ranges::fill(sums, SideSums(width_));
    owners_.Sum(evidence_);
    std::fill_n(evidence_.data(), owners_.first() * size_, 0.0F);
    std::fill(evidence_.data() + owners_.end() * size_, evidence_.data() + evidence_.size(), 0.0F);
    Solve(items_, 0, item_beliefs_.View().Rows(owners_.first(), owners_.count()), sums);
    owners_.Fill(item_beliefs_);
    Estimate(items_, sums);
  }

  Matrix<float> TakeItems() { return std::move(item_beliefs_); }

 private:
  // An item's factors start as its row of V, with a little noise in case V has few columns.
  void StartItems(const Matrix<double>& right, uint64_t seed) {
    const double scale =
        std::sqrt(0.1 * items_.feature_products(kConstantFeature, kConstantFeature));
    std::vector<double> sums(owners_.total());
    context_.ParallelFor(sums.size(), kBlockRows, [&](size_t begin, size_t end, int /*thread*/) {
      for (size_t item = begin; item < end; ++item) {
        const std::span<const float> ratings = by_item_.Row(item).values;
        sums[item] = std::accumulate(ratings.begin(), ratings.end(), 0.0);
      }
    });
    owners_.Sum(sums);
    context_.ParallelFor(items_.size(), kBlockRows, [&](size_t begin, size_t end, int /*thread*/) {
      std::vector<float> start(width_, 1);
      for (size_t own = begin; own < end; ++own) {
        const size_t item = owners_.first() + own;
        const std::span<float> belief = item_beliefs_.Row(item);
        start[kUserSide] = static_cast<float>(ShrunkenBias(sums[item], items_.counts[own]));
        Random random(seed, item);
        for (size_t k = 0; k + 2 < width_; ++k) {
          const double coordinate = k < right.columns() ? scale * right(item, k) : 0;
          start[k + 2] = static_cast<float>(coordinate + 0.2 * (random.Uniform() - 0.5));
        }
        SetCertainBelief(start, belief);
        for (size_t k = 0; k < right.columns(); ++k) {
          belief[size_ + k] = static_cast<float>(right(item, k)) * CountDamping(items_.counts[own]);
        }
      }
    });
    owners_.Fill(item_beliefs_);
  }

  // Solves as many rows from `first` on as `beliefs` has. Each part takes its blocks in turn, so
  // that its sums repeat exactly.
  void Solve(FittedSide& side, size_t first, MatrixView<float> beliefs,
             std::vector<SideSums>& parts) {
    context_.ParallelFor(parts.size(), 1, [&](size_t part, size_t /*end*/, int /*thread*/) {
      for (size_t row = part * kBlockRows; row < beliefs.rows; row += parts.size() * kBlockRows) {
        const size_t count = std::min(kBlockRows, beliefs.rows - row);
        SolveBlock(side, first + row, beliefs.Rows(row, count), parts[part]);
      }
    });
  }

  void SolveBlock(FittedSide& side, size_t first, MatrixView<float> beliefs, SideSums& sums) {
    const MatrixView<const float> features = side.features.View().Rows(first, beliefs.rows);
    Matrix<float> means(beliefs.rows, width_);  // the priors', and then the posteriors'
    Gemm(features, CoefficientsOf(*side.prior), means.View());
    std::vector<float> total(size_);
    for (size_t i = 0; i < beliefs.rows; ++i) {
      if (side.counts[first + i] == 0) continue;
      const std::span<float> belief = beliefs.Row(i).first(size_);
      sums.squared_error += SolveRow(side, first + i, means.Row(i), belief);
      const float unweight = 1 / belief[WeightSlot(width_)];
      Axpy(unweight, belief, total);
      for (size_t k = 0; k < width_; ++k) means(i, k) = unweight * belief[k];
    }
    Matrix<float> products(kFeatures + width_, width_);
    Gemm(features, means, products.View().Rows(0, kFeatures), {.transpose_left = true});
    Gemm(means, means, products.View().Rows(kFeatures, width_), {.transpose_left = true});
    for (size_t k = 0; k < products.size(); ++k) sums.products.data()[k] += products.data()[k];
    for (size_t k = 0; k < size_; ++k) sums.belief[k] += total[k];
  }

  // Returns the squared error. Leaves an item's evidence empty for the next sweep.
  float SolveRow(FittedSide& side, size_t row, std::span<const float> prior_mean,
                 std::span<float> belief) {
    if (side.side == kUserSide) {
      const SparseRow<float> ratings = by_user_.Row(row);
      std::ranges::fill(belief, 0.0F);
      std::vector<Observation> observations(ratings.size());
      for (size_t j = 0; j < ratings.size(); ++j) {
        observations[j] = {ratings.values[j], &item_beliefs_(ratings.indices[j], 0)};
      }
      AddEvidence(width_, observations, belief);
    } else {
      std::ranges::copy(evidence_.Row(owners_.first() + row), belief.begin());
      std::ranges::fill(evidence_.Row(owners_.first() + row), 0.0F);
    }
    const float squared_error = SolveBelief({.side = side.side,
                                             .prior_mean = prior_mean,
                                             .prior_precision = side.prior->precision,
                                             .evidence = belief,
                                             .count = side.counts[row],
                                             .noise = model_.noise,
                                             .weight = side.weights[row]},
                                            belief);
    side.weights[row] = belief[WeightSlot(width_)];
    return squared_error;
  }

  // Adds the batch of users [first, end) to the evidence of the items that they rated.
  void AddToItems(size_t first, size_t end, std::vector<uint64_t>& added) {
    context_.ParallelFor(added.size(), kBlockRows, [&](size_t begin, size_t stop, int /*thread*/) {
      std::vector<Observation> observations;
      for (size_t item = begin; item < stop; ++item) {
        const SparseRow<float> all = by_item_.Row(item);
        observations.clear();
        for (uint64_t& j = added[item]; j < all.size() && all.indices[j] < end; ++j) {
          observations.push_back({all.values[j], &user_beliefs_(all.indices[j] - first, 0)});
        }
        AddEvidence(width_, observations, evidence_.Row(item));
      }
    });
  }

  void Estimate(FittedSide& side, const std::vector<SideSums>& parts) {
    SideSums total(width_);
    for (const SideSums& part : parts) {
      total.squared_error += part.squared_error;
      Axpy(1.0, part.belief, total.belief);
      for (size_t k = 0; k < part.products.rows(); ++k) {
        Axpy(1.0, part.products.Row(k), total.products.Row(k));
      }
    }
    total.squared_error = team_.Total(total.squared_error);
    team_.Sum(total.belief);
    team_.Sum(total.products);
    Matrix<double> moments(width_, width_);
    for (size_t i = 0; i < width_; ++i) {
      for (size_t j = 0; j <= i; ++j) {
        moments(i, j) = moments(j, i) = total.belief[MomentSlot(width_, i, j)];
      }
    }
    ImprovePrior(side.side,
                 {.features = side.feature_products,
                  .cross = total.products.View().Rows(0, kFeatures),
                  .means = total.products.View().Rows(kFeatures, width_),
                  .moments = moments},
                 *side.prior);
    // As if one more rating were off by the whole deviation.
    const double noise = (total.squared_error + 1) / static_cast<double>(ratings_ + 1);
    model_.noise = std::max(1e-4F, static_cast<float>(noise));
  }

  RatingModel& model_;
  const Context& context_;
  const Team& team_;
  size_t ratings_;  // of the whole team
  size_t width_;
  size_t size_;  // of a belief
  std::vector<float> values_;
  SparseView<float> by_user_;
  SparseMatrix<float> by_item_;  // of this process's users
  Shares owners_;                // of the items
  FittedSide users_;
  FittedSide items_;
  Matrix<float> user_beliefs_;  // of one batch
  Matrix<float> item_beliefs_;  // each followed by the item's damped row of V
  Matrix<float> evidence_;      // of the items
};

}  // namespace

void FitRatings(const Dataset& dataset, const FitOptions& options, const Context& context,
                Model& model) {
  const Stopwatch stopwatch;
  RatingModel& rating = model.rating;
  rating = {.width = VectorWidth(dataset, *context.team), .noise = 0.5};
  SetScale(dataset.matrix.values, model.data, *context.team, rating);
  RatingFitter fitter(dataset, static_cast<uint64_t>(options.seed), context, rating);
  int sweeps = 0;
  for (bool gaining = true; sweeps < (gaining ? kMostSweeps : kFewestSweeps); ++sweeps) {
    context.Progress(kRatingStage, sweeps / std::max<double>(kFewestSweeps, sweeps + 1));
    const float noise = rating.noise;
    fitter.Sweep();
    gaining = rating.noise < 0.99F * noise;
  }
  context.Progress(kRatingStage, 1);
  model.columns.predictor = Vectors::Own(fitter.TakeItems());
  model.summary.ratings = {.factors = static_cast<int64_t>(rating.width) - 2,
                           .sweeps = sweeps,
                           .noise = std::sqrt(rating.noise) * rating.deviation};
  model.rating_seconds = stopwatch.Seconds();
}

size_t RatingMemory(const Dataset& dataset, const Context& context) {
  const size_t users = dataset.matrix.rows();
  const size_t items = dataset.matrix.columns;
  const size_t entries = dataset.matrix.values.size();
  const size_t belief = BeliefSize(VectorWidth(dataset, *context.team)) + kFeatures;
  const size_t finding =
      sizeof(double) * (entries + (users + items) * kCoordinates) +
      SvdMemory(context.team->Total(users), items, entries, kCoordinates, context);
  const size_t sweeping = sizeof(float) * belief * (2 * items + UsersPerBatch(dataset));
  const size_t kept = sizeof(float) * (3 * entries + (users + items) * (kFeatures + 5));
  return kept + sizeof(double) * items * kCoordinates + std::max(finding, sweeping);
}

}  // namespace rankfold
