#include "engine/model/rating/features.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/linalg/distributed.h"
#include "engine/linalg/svd.h"

namespace rankfold {
namespace {

std::vector<double> DampedPattern(const SparseView<float>& users,
                                  std::span<const uint32_t> item_counts) {
  std::vector<float> item_damping(item_counts.size());
  std::ranges::transform(item_counts, item_damping.begin(), CountDamping);
  std::vector<double> values;
  values.reserve(users.values.size());
  for (size_t user = 0; user < users.rows(); ++user) {
    const std::span<const uint32_t> rated = users.Row(user).indices;
    const double damping = CountDamping(rated.size());
    for (const uint32_t item : rated) values.push_back(damping * item_damping[item]);
  }
  return values;
}

// The count that 95% of the rows with ratings reach.
uint64_t LowCount(std::vector<uint32_t> counts) {
  std::erase(counts, 0);
  const auto low = counts.begin() + std::ssize(counts) / 20;
  std::ranges::nth_element(counts, low);
  return *low;
}

Matrix<float> SideFeatures(std::span<const uint32_t> counts, const Matrix<double>& coordinates,
                           const Team& team, RatingPrior& prior) {
  const double ratings = team.Total(std::accumulate(counts.begin(), counts.end(), 0.0));
  Matrix<float> features(counts.size(), kFeatures);
  std::vector<double> average(kCoordinates);
  for (size_t row = 0; row < counts.size(); ++row) {
    const double damping = CountDamping(counts[row]);
    for (size_t k = 0; k < coordinates.columns(); ++k) {
      features(row, k) = static_cast<float>(coordinates(row, k) / damping);
      average[k] += features(row, k) / ratings;
    }
  }
  team.Sum(average);
  prior.fewest = LowCount(team.Join(std::vector(counts.begin(), counts.end())));
  prior.average_partner.assign(average.begin(), average.end());
  for (size_t row = 0; row < counts.size(); ++row) {
    const size_t count = counts[row];
    if (count > 0) {
      FinishFeatures(prior, count, features.Row(row));
    } else {
      std::ranges::fill(features.Row(row), 0.0F);
    }
  }
  return features;
}

}  // namespace

// Without the constant, small cliques would take most of the singular vectors.
float CountDamping(size_t count) { return 1 / std::sqrt(static_cast<float>(count) + 20); }

void FinishFeatures(const RatingPrior& prior, size_t count, std::span<float> features) {
  const size_t padded = std::max<size_t>(count, prior.fewest);
  const auto missing = static_cast<float>(padded - count);
  const float damping = CountDamping(padded);
  for (size_t k = 0; k < kCoordinates; ++k) {
    features[k] = damping * (features[k] + missing * prior.average_partner[k]);
  }
  features[kCoordinates] = std::log(static_cast<float>(padded) / static_cast<float>(prior.fewest));
  features[kConstantFeature] = 1;
}

RatingFeatures FindFeatures(const SparseView<float>& users, std::span<const uint32_t> item_counts,
                            const Shares& items, uint64_t seed, const Context& context,
                            RatingModel& model) {
  const std::vector<double> values = DampedPattern(users, item_counts);
  const SparseView<double> pattern = users.WithValues(values);
  Svd svd = TruncatedSvd(
      pattern, {.rank = kCoordinates, .tolerance = 0.3, .seed = seed, .verify = false}, context);
  Matrix<double> scaled = Cast<double>(svd.right.View().Rows(items.first(), items.count()));
  for (size_t item = 0; item < scaled.rows(); ++item) {
    for (size_t k = 0; k < scaled.columns(); ++k) {
      scaled(item, k) *= svd.singular_values[k] * svd.singular_values[k];
    }
  }
  return {.users = SideFeatures(RowLengths(users.offsets), Multiply(pattern, svd.right, context),
                                items.team(), model.users),
          .items = SideFeatures(items.Own(item_counts), scaled, items.team(), model.items),
          .right = std::move(svd.right)};
}

}  // namespace rankfold
