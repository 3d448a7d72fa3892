#include "engine/model/weighting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/team.h"

namespace rankfold {
namespace {

// Alternates between the row and column biases, each the ridge solution given the other.
std::vector<float> ColumnBiases(const SparseView<double>& matrix, double mean,
                                const std::vector<uint32_t>& counts, const Context& context) {
  constexpr int kSweeps = 6;
  std::vector<float> biases(matrix.columns);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    context.CheckCancelled();
    std::vector<double> sums(matrix.columns);
    for (size_t i = 0; i < matrix.rows(); ++i) {
      const SparseRow<double> row = matrix.Row(i);
      double sum = 0;
      for (size_t e = 0; e < row.size(); ++e) sum += row.values[e] - mean - biases[row.indices[e]];
      const double bias = sweep == 0 ? 0 : ShrunkenBias(sum, row.size());
      for (size_t e = 0; e < row.size(); ++e) sums[row.indices[e]] += row.values[e] - mean - bias;
    }
    context.team->Sum(sums);
    for (size_t j = 0; j < matrix.columns; ++j) {
      biases[j] = static_cast<float>(ShrunkenBias(sums[j], counts[j]));
    }
  }
  return biases;
}

// 1 + ln v for counts, continued as v below 1 so that it is defined for every number.
double DampedCount(double value) {
  const double size = std::abs(value);
  return size <= 1 ? value : std::copysign(1 + std::log(size), value);
}

}  // namespace

Weighting WeightingFor(Kind kind, Weighting asked) {
  if (asked != Weighting::kAuto) return asked;
  if (kind == Kind::kRatings) return Weighting::kBiases;
  if (kind == Kind::kEvents) return Weighting::kLog;
  return kind == Kind::kText ? Weighting::kTfidf : Weighting::kNone;
}

double Fade(Time time, Time now, double half_life) {
  constexpr double kDay = 86'400'000;
  if (half_life <= 0 || time == kNoTime || time >= now) return 1;
  return std::exp2((static_cast<double>(time) - static_cast<double>(now)) / (half_life * kDay));
}

Time LatestTime(History history) {
  Time latest = kNoTime;
  for (const Cell& cell : history) latest = std::max(latest, cell.time);
  return latest;
}

double InverseFrequency(size_t rows, size_t rows_with_column) {
  const auto with = static_cast<double>(rows_with_column);
  return std::log((std::max(static_cast<double>(rows), with) + 1) / (with + 0.5));
}

double ShrunkenBias(double sum, size_t count) {
  constexpr double kPriorEntries = 10;
  return sum / (static_cast<double>(count) + kPriorEntries);
}

double RowWeigher::Weigh(const Cell& cell, double trait, const RowTerms& row) const {
  double value = cell.value;
  if (scheme == Weighting::kBiases) value -= mean + row.bias + trait;
  if (scheme == Weighting::kBinary) value = value < 0 ? -1 : 1;
  if (scheme == Weighting::kTfidf) value = DampedCount(value) * trait;
  if (scheme == Weighting::kLog && value != 1) {
    value = std::copysign(std::log2(1 + std::abs(value)), value);
  }
  return value * row.multiplier * Fade(cell.time, now, half_life);
}

[[gnu::flatten]] RowWeigher::RowTerms RowWeigher::WeighRow(History history,
                                                           std::span<const float> traits,
                                                           std::span<double> weights) const {
  RowTerms row;
  if (scheme == Weighting::kBiases) {
    double sum = 0;
    for (size_t e = 0; e < history.size(); ++e) sum += history[e].value - mean - traits[e];
    row.bias = ShrunkenBias(sum, history.size());
  }
  for (size_t e = 0; e < history.size(); ++e) weights[e] = Weigh(history[e], traits[e], row);
  if (scheme == Weighting::kTfidf) {
    const double square = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    if (square > 0) row.multiplier = 1 / std::sqrt(square);
    for (double& weight : weights) weight *= row.multiplier;
  }
  return row;
}

void ReadHistory(const Dataset& dataset, size_t row, std::vector<Cell>& history) {
  const SparseMatrix<double>& matrix = dataset.matrix;
  history.resize(matrix.offsets[row + 1] - matrix.offsets[row]);
  for (size_t i = 0, e = matrix.offsets[row]; i < history.size(); ++i, ++e) {
    history[i] = {matrix.indices[e], matrix.values[e],
                  dataset.times.empty() ? kNoTime : dataset.times[e]};
  }
}

WeightedMatrix WeighMatrix(const Dataset& dataset, Weighting weighting, double half_life,
                           const Context& context) {
  const SparseView<double> matrix = dataset.matrix.View();
  WeightedMatrix weighted{.weigher = {WeightingFor(dataset.kind, weighting), 0, half_life},
                          .traits = std::vector<float>(matrix.columns),
                          .values = std::vector<double>(matrix.values.size())};
  RowWeigher& weigher = weighted.weigher;
  const Team& team = *context.team;
  weigher.now = dataset.LatestTime(team);

  if (weigher.scheme == Weighting::kBiases) {
    weigher.mean = dataset.MeanValue(team);
    weighted.traits = ColumnBiases(matrix, weigher.mean, dataset.ColumnCounts(team), context);
  } else if (weigher.scheme == Weighting::kTfidf) {
    const std::vector<uint32_t> counts = dataset.ColumnCounts(team);
    const size_t rows = team.Total(matrix.rows());
    for (size_t j = 0; j < matrix.columns; ++j) {
      weighted.traits[j] = static_cast<float>(InverseFrequency(rows, counts[j]));
    }
  }

  context.ParallelFor(matrix.rows(), 1024, [&](size_t begin, size_t end, int /*thread*/) {
    std::vector<Cell> history;
    std::vector<float> traits;
    for (size_t i = begin; i < end; ++i) {
      ReadHistory(dataset, i, history);
      traits.resize(history.size());
      for (size_t e = 0; e < history.size(); ++e) traits[e] = weighted.traits[history[e].position];
      weigher.WeighRow(history, traits,
                       std::span(weighted.values).subspan(matrix.offsets[i], history.size()));
    }
  });
  return weighted;
}

}  // namespace rankfold
