#include "api/factors.h"

#include <algorithm>

#include "api/snapshot.h"

namespace rankfold {
namespace {

// Each embedding, times weigh(position, dimension). What has no placement gets zeros.
FactorArray Embeddings(const Snapshot& snapshot, std::string name, Axis axis, size_t width,
                       const std::function<double(Position, size_t)>& weigh) {
  const std::vector<Position> positions = snapshot.Positions(axis);
  const auto read = [&snapshot, axis, positions, weigh](size_t row, std::span<double> values) {
    const Position position = positions[row];
    if (!snapshot.IsPlaced(axis, position)) return void(std::ranges::fill(values, 0));
    const std::span<const float> embedding = snapshot.live().space(axis).Embedding(position);
    for (size_t d = 0; d < values.size(); ++d) values[d] = embedding[d] * weigh(position, d);
  };
  return {std::move(name), positions.size(), width, read};
}

FactorArray ScaledEmbeddings(const Snapshot& snapshot, std::string name, Axis axis) {
  const Space& space = snapshot.live().space(axis);
  return Embeddings(snapshot, std::move(name), axis, space.fitted().Embedding().width,
                    [&space](Position position, size_t /*d*/) { return space.Scale(position); });
}

FactorArray Numbers(std::string name, const std::vector<double>& numbers) {
  return {std::move(name), numbers.size(), std::nullopt,
          [numbers](size_t row, std::span<double> values) { values[0] = numbers[row]; }};
}

std::vector<std::string_view> IdsOf(const Snapshot& snapshot, Axis axis) {
  std::vector<std::string_view> ids;
  for (const Position position : snapshot.Positions(axis)) {
    ids.push_back(snapshot.live().names(axis).Id(position));
  }
  return ids;
}

}  // namespace

Factors ReadFactors(const Snapshot& snapshot) {
  Factors factors{IdsOf(snapshot, Axis::kRows), IdsOf(snapshot, Axis::kColumns)};
  const Model& model = snapshot.model();
  if (model.summary.top_n) {
    factors.arrays = {ScaledEmbeddings(snapshot, "users", Axis::kRows),
                      ScaledEmbeddings(snapshot, "items", Axis::kColumns)};
    return factors;
  }
  const auto over_value = [&model](Position /*position*/, size_t d) {
    return model.spectral.unit / model.summary.singular_values[d];
  };
  std::vector<double> centroid;
  for (const Position column : snapshot.Positions(Axis::kColumns)) {
    centroid.push_back(column < model.spectral.centroid.size() ? model.spectral.centroid[column]
                                                               : 0);
  }
  const size_t rank = model.summary.singular_values.size();
  factors.arrays = {Embeddings(snapshot, "U", Axis::kRows, rank, over_value),
                    Numbers("S", model.summary.singular_values),
                    Embeddings(snapshot, "V", Axis::kColumns, rank, over_value),
                    Numbers("centroid", centroid)};
  return factors;
}

}  // namespace rankfold
