#include "engine/model/rating/features.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "engine/linalg/dense.h"
#include "engine/linalg/svd.h"

namespace rankfold {
namespace {

std::vector<double> DampedPattern(const SparseView<float>& users, const SparseView<float>& items) {
  std::vector<float> item_damping(items.rows());
  for (size_t item = 0; item < items.rows(); ++item) {
    item_damping[item] = CountDamping(items.Row(item).size());
  }
  std::vector<double> values;
  values.reserve(users.values.size());
  for (size_t user = 0; user < users.rows(); ++user) {
    const std::span<const uint32_t> rated = users.Row(user).indices;
    const double damping = CountDamping(rated.size());
    for (const uint32_t item : rated) values.push_back(damping * item_damping[item]);
  }
  return values;
}

Matrix<float> SideFeatures(const SparseView<float>& ratings, const Matrix<double>& coordinates,
                           RatingPrior& prior) {
  prior.fewest = ratings.columns;
  for (size_t row = 0; row < ratings.rows(); ++row) {
    const uint64_t count = ratings.Row(row).size();
    if (count > 0) prior.fewest = std::min(prior.fewest, count);
    prior.most = std::max(prior.most, count);
  }
  Matrix<float> features(ratings.rows(), kFeatures);
  for (size_t row = 0; row < ratings.rows(); ++row) {
    const size_t count = ratings.Row(row).size();
    if (count == 0) continue;
    Copy(coordinates.View().Rows(row, 1), features.View().Rows(row, 1));
    SetCountFeatures(prior, count, features.Row(row));
  }
  return features;
}

}  // namespace

// Without the constant, small cliques would take most of the singular vectors.
float CountDamping(size_t count) { return 1 / std::sqrt(static_cast<float>(count) + 20); }

void SetCountFeatures(const RatingPrior& prior, size_t count, std::span<float> features) {
  const uint64_t within = std::clamp<uint64_t>(count, prior.fewest, prior.most);
  features[kCoordinates] = std::log(static_cast<float>(within) / static_cast<float>(prior.fewest));
  features[kConstantFeature] = 1;
}

RatingFeatures FindFeatures(const SparseView<float>& users, const SparseView<float>& items,
                            uint64_t seed, const Context& context, RatingModel& model) {
  const std::vector<double> values = DampedPattern(users, items);
  const SparseView<double> pattern = users.WithValues(values);
  Svd svd = TruncatedSvd(
      pattern, {.rank = kCoordinates, .tolerance = 0.3, .seed = seed, .verify = false}, context);
  Matrix<double> scaled = svd.right;
  for (size_t item = 0; item < scaled.rows(); ++item) {
    for (size_t k = 0; k < scaled.columns(); ++k) {
      scaled(item, k) *= svd.singular_values[k] * svd.singular_values[k];
    }
  }
  return {.users = SideFeatures(users, Multiply(pattern, svd.right, context), model.users),
          .items = SideFeatures(items, scaled, model.items),
          .right = std::move(svd.right)};
}

}  // namespace rankfold
