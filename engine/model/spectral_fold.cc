#include <algorithm>
#include <array>
#include <cmath>

#include "engine/linalg/kernels.h"
#include "engine/model/spectral.h"
#include "engine/model/weighting.h"

namespace rankfold {
namespace {

// All lengths and weights here are in the model's units.
class SpectralFolder : public Folder {
 public:
  explicit SpectralFolder(const Model& model)
      : model_(model),
        rank_(model.summary.singular_values.size()),
        unit_(model.spectral.unit),
        weigher_{model.summary.weighting, model.data.mean, model.options.half_life.value_or(0),
                 model.data.latest} {}

  // Ages count from the row's own latest entry, so that one long idle still has a taste.
  Query Ask(const Space& columns, History history) const override {
    const Weights weights = Weigh(columns, history, OwnTime(history));
    Query query{.dense = OverValues(Coordinates(columns, history, weights))};
    if (model_.columns.factors.width > rank_) query.dense.push_back(1);
    if (HasBiases()) query.offset = static_cast<float>((weigher_.mean + weights.row.bias) / unit_);
    return query;
  }

  Matrix<float> ScoreShares(const Space& columns, History history,
                            std::span<const Position> targets) const override {
    const Weights weights = Weigh(columns, history, OwnTime(history));
    Matrix<float> shares(targets.size(), history.size());
    for (size_t t = 0; t < targets.size(); ++t) {
      const std::vector<float> direction = OverValues(columns.Factors(targets[t]));
      std::ranges::copy(Shares(columns, history, weights, direction), shares.Row(t).begin());
    }
    return shares;
  }

  Placement PlaceRow(const Space& columns, History history) const override {
    const Weights weights = Weigh(columns, history, weigher_.now);
    double square = model_.spectral.centroid_square;
    for (size_t e = 0; e < history.size(); ++e) {
      square += weights.values[e] * (weights.values[e] - 2 * Mean(history[e].position) / unit_);
    }
    Placement row{.factors = Coordinates(columns, history, weights),
                  .traits = {static_cast<float>(weights.row.bias),
                             static_cast<float>(std::sqrt(std::max(square, 0.0))),
                             static_cast<float>(weights.row.multiplier)}};
    row.scale = CosineScale(row.factors, row.traits[kLengthTrait]);
    return row;
  }

  std::vector<float> RowShares(const Space& columns, History history,
                               std::span<const float> direction) const override {
    return Shares(columns, history, Weigh(columns, history, weigher_.now), direction);
  }

  Placement PlaceColumn(std::span<const Contribution> entries) const override {
    const double trait = ColumnTrait(entries);
    std::vector<float> sum(rank_);
    double total = 0;
    double square = 0;
    for (const Contribution& entry : entries) {
      const std::vector<float>& traits = entry.row->traits;
      const double weight = weigher_.Weigh({0, entry.value, entry.time}, trait,
                                           {traits[kWeightTrait], traits[kMultiplierTrait]}) /
                            unit_;
      Axpy(static_cast<float>(weight), entry.row->factors, sum);
      total += weight;
      square += weight * weight;
    }
    Placement column{
        .factors = OverValues(sum),
        .traits = {static_cast<float>(trait), static_cast<float>(std::sqrt(square)), 0}};
    column.scale = ColumnScale(model_, column.factors, std::sqrt(square), entries.size());
    if (model_.columns.factors.width > rank_) {
      const double mean = model_.summary.center ? total / FittedRows() : 0;
      if (rank_ > 0) column.embedding = column.factors;
      column.factors.push_back(static_cast<float>(mean + (HasBiases() ? trait / unit_ : 0)));
    }
    return column;
  }

  FoldedVector Fold(const Space& columns, History vector, bool for_cosines) const {
    double largest = 0;
    for (const Cell& cell : vector) largest = std::max(largest, std::abs(cell.value));
    const double size = largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
    std::vector<double> values;
    double along_centroid = 0;
    for (const Cell& cell : vector) {
      values.push_back(cell.value / size);
      along_centroid += values.back() * Mean(cell.position) / unit_;
    }
    const double length = std::sqrt(Dot(values, values));
    FoldedVector folded{.query = {.dense = Project(columns, vector, values),
                                  .offset = static_cast<float>(along_centroid)},
                        .unit = unit_ * size,
                        .length = length * size};
    if (for_cosines) {
      folded.query.offset = 0;
      Center(folded.query.dense, size);
      folded.scale = CosineScale(folded.query.dense, length);
    }
    return folded;
  }

 private:
  struct Weights {
    std::vector<double> values;
    RowWeigher::RowTerms row;
  };

  bool HasBiases() const { return weigher_.scheme == Weighting::kBiases; }
  Time OwnTime(History history) const {
    return weigher_.half_life > 0 ? LatestTime(history) : kNoTime;
  }
  double FittedRows() const { return static_cast<double>(model_.row_names.size()); }
  double Mean(Position column) const {
    return column < model_.spectral.centroid.size() ? model_.spectral.centroid[column] : 0;
  }

  [[gnu::flatten]] Weights Weigh(const Space& columns, History history, Time now) const {
    std::vector<float> traits(history.size());
    if (HasBiases() || weigher_.scheme == Weighting::kTfidf) {
      for (size_t e = 0; e < history.size(); ++e) {
        traits[e] = columns.Traits(history[e].position)[kWeightTrait];
      }
    }
    RowWeigher weigher = weigher_;
    weigher.now = now;
    Weights weights{.values = std::vector<double>(history.size())};
    weights.row = weigher.WeighRow(history, traits, weights.values);
    for (double& value : weights.values) value /= unit_;
    return weights;
  }

  double ColumnTrait(std::span<const Contribution> entries) const {
    if (weigher_.scheme == Weighting::kTfidf) {
      return InverseFrequency(model_.row_names.size(), entries.size());
    }
    double sum = 0;
    for (const Contribution& entry : entries) {
      sum += entry.value - weigher_.mean - entry.row->traits[kWeightTrait];
    }
    return HasBiases() ? ShrunkenBias(sum, entries.size()) : 0;
  }

  // x S^-1, for the first elements of x.
  std::vector<float> OverValues(std::span<const float> vector) const {
    std::vector<float> result(rank_);
    for (size_t d = 0; d < rank_; ++d) {
      result[d] = static_cast<float>(vector[d] * (unit_ / model_.summary.singular_values[d]));
    }
    return result;
  }

  // a V. Sums run in float over short stretches, and in double over those.
  [[gnu::flatten]] std::vector<float> Project(const Space& columns, History history,
                                              std::span<const double> values) const {
    constexpr size_t kStretch = 256;
    std::vector<double> total(rank_);
    std::vector<float> sum(rank_);
    for (size_t first = 0; first < history.size(); first += kStretch) {
      const size_t count = std::min(kStretch, history.size() - first);
      std::array<float, kStretch> weights;
      std::array<const float*, kStretch> factors;
      for (size_t e = 0; e < count; ++e) {
        weights[e] = static_cast<float>(values[first + e]);
        factors[e] = columns.Factors(history[first + e].position).data();
      }
      std::ranges::fill(sum, 0.0F);
      AddMultiples({weights.data(), count}, {factors.data(), count}, sum);
      for (size_t d = 0; d < rank_; ++d) total[d] += sum[d];
    }
    std::ranges::copy(total, sum.begin());
    return OverValues(sum);
  }

  std::vector<float> Coordinates(const Space& columns, History history,
                                 const Weights& weights) const {
    std::vector<float> coordinates = Project(columns, history, weights.values);
    Center(coordinates, unit_);
    return coordinates;
  }

  void Center(std::span<float> coordinates, double unit) const {
    const std::vector<double>& centroid = model_.spectral.projected_centroid;
    for (size_t d = 0; d < centroid.size(); ++d) {
      coordinates[d] -= static_cast<float>(centroid[d] / unit);
    }
  }

  std::vector<float> Shares(const Space& columns, History history, const Weights& weights,
                            std::span<const float> direction) const {
    const std::vector<float> along = OverValues(direction);
    std::vector<float> shares(history.size());
    for (size_t e = 0; e < history.size(); ++e) {
      shares[e] = static_cast<float>(weights.values[e]) *
                  Dot(columns.Factors(history[e].position).first(rank_), along);
    }
    return shares;
  }

  const Model& model_;
  size_t rank_;
  double unit_;
  RowWeigher weigher_;
};

// An entry of A_k, with the biases put back and held to the scale where they were taken out.
class SpectralPredictor : public Predictor {
 public:
  explicit SpectralPredictor(const Model& model) : model_(model), folder_(model) {}

  std::vector<Prediction> Predict(const Space& columns, History history,
                                  std::span<const std::optional<Position>> targets) const override {
    const DataSummary& data = model_.data;
    const bool biases = model_.summary.weighting == Weighting::kBiases;
    const Query query = folder_.Ask(columns, history);
    std::vector<Prediction> predictions;
    for (const std::optional<Position>& target : targets) {
      const float product = target ? Dot(query.dense, columns.Factors(*target)) : 0;
      double rating = (product + query.offset) * model_.spectral.unit;
      if (biases) {
        rating = std::clamp(rating, data.lowest, data.highest);
      } else if (model_.kind == Kind::kRatings && (!target || history.empty())) {
        rating = data.mean;
      }
      predictions.push_back({rating});
    }
    return predictions;
  }

  std::vector<float> PlaceColumn(std::span<const Contribution> /*entries*/) const override {
    return {};
  }

 private:
  const Model& model_;
  SpectralFolder folder_;
};

}  // namespace

std::unique_ptr<Folder> MakeSpectralFolder(const Model& model) {
  return std::make_unique<SpectralFolder>(model);
}

std::unique_ptr<Predictor> MakeSpectralPredictor(const Model& model) {
  return std::make_unique<SpectralPredictor>(model);
}

FoldedVector FoldVector(const Model& model, const Space& columns, History vector,
                        bool for_cosines) {
  return SpectralFolder(model).Fold(columns, vector, for_cosines);
}

}  // namespace rankfold
