#include "api/map.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "api/side.h"
#include "api/snapshot.h"
#include "engine/analysis/layout.h"

namespace rankfold {
namespace {

// What is available and has a direction in the model, with the most entries first.
std::vector<Position> MappablePositions(const LiveNames& names, const Space& space) {
  std::vector<Position> positions;
  for (Position position = 0; position < names.size(); ++position) {
    if (names.Available(position) && space.Count(position) > 0 && space.Scale(position) > 0) {
      positions.push_back(position);
    }
  }
  std::ranges::stable_sort(positions, std::greater(),
                           [&](Position position) { return space.Count(position); });
  return positions;
}

Matrix<float> UnitEmbeddings(const Space& space, std::span<const Position> positions) {
  Matrix<float> directions(positions.size(), space.Embedding(positions[0]).size());
  for (size_t i = 0; i < positions.size(); ++i) {
    const std::span<const float> embedding = space.Embedding(positions[i]);
    double square = 0;
    for (const double value : embedding) square += value * value;
    if (square == 0) continue;
    std::ranges::transform(embedding, directions.Row(i).begin(),
                           [&](float value) { return float(value / std::sqrt(square)); });
  }
  return directions;
}

}  // namespace

CatalogMap MapCatalog(const Snapshot& snapshot, const MapOptions& options) {
  CheckOptions(options);
  const Axis axis = AxisOf(snapshot.kind(), std::nullopt);
  const LiveNames& names = snapshot.live().names(axis);
  const Space& space = snapshot.live().space(axis);
  std::vector<Position> positions = MappablePositions(names, space);
  CatalogMap map{.total = positions.size()};
  if (positions.empty()) return map;
  positions.resize(std::min<size_t>(positions.size(), options.top));
  const std::vector<PlanePoint> plane = LayOutInPlane(UnitEmbeddings(space, positions));
  for (size_t i = 0; i < positions.size(); ++i) {
    MapPoint point{.id = std::string(names.Id(positions[i])),
                   .title = snapshot.TitleOf(axis, positions[i]),
                   .x = plane[i][0],
                   .y = plane[i][1]};
    // The model keeps tags folded and sorted; the store has them as they were written.
    const auto label = snapshot.store().ReadLabel(axis, names.NumberAt(positions[i]));
    if (label && !label->tags.empty()) point.tag = label->tags[0];
    map.points.push_back(std::move(point));
  }
  return map;
}

}  // namespace rankfold
