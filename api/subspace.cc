#include "api/subspace.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "engine/model/weighting.h"

namespace rankfold {
namespace {

// Returns how many there were.
size_t DropEmptyPoints(SparseMatrix<double>& matrix, Labels& labels) {
  Labels kept;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (matrix.offsets[i] == matrix.offsets[i + 1]) continue;
    kept.Add(labels.numbers[i], {std::string(labels.ids[i]), std::string(labels.titles[i]),
                                 labels.tags[i], labels.available[i] != 0});
  }
  matrix.offsets.erase(std::unique(matrix.offsets.begin(), matrix.offsets.end()),
                       matrix.offsets.end());
  std::swap(labels, kept);
  return kept.size() - labels.size();
}

}  // namespace

Named Named::At(const Labels& labels, size_t place) {
  Named named{.id = std::string(labels.ids[place])};
  if (!labels.titles[place].empty()) named.title = labels.titles[place];
  return named;
}

std::string JoinNames(const std::vector<Named>& list) {
  return absl::StrJoin(list, "; ", [](std::string* out, const Named& one) { *out += one.Name(); });
}

PointSet::PointSet(const StoreView& store, const SubspaceOptions& options, const Context& context)
    : options_(options), dataset_(store.Load(context)), axis_(AxisOf(dataset_.kind, options.of)) {
  if (dataset_.matrix.values.empty()) throw StateError("the index has no data; ingest some first");
  if (WeightingFor(kind(), options.weighting) != Weighting::kNone) {
    dataset_.matrix.values = WeighMatrix(dataset_, options.weighting, 0, context).values;
  }
  if (axis_ == Axis::kColumns) dataset_.matrix = Transpose(matrix(), context);
  if (!HasUsers(kind())) return;
  Labels& points = axis_ == Axis::kRows ? dataset_.rows : dataset_.columns;
  if (const size_t empty = DropEmptyPoints(dataset_.matrix, points); empty > 0) {
    context.Notice(fmt::format("{}s without entries are left out: {}", Noun(kind(), axis_), empty));
  }
}

Projection PointSet::Project(size_t dimensions, bool center, const Context& context) const {
  Projection projection =
      ProjectRows(matrix(),
                  {.rank = std::min({dimensions, matrix().rows(), matrix().columns}),
                   .tolerance = options_.tolerance,
                   .center = center,
                   .seed = static_cast<uint64_t>(options_.seed)},
                  context);
  if (projection.svd.singular_values.empty()) {
    throw StateError("after weighting every {} is the same, so there is nothing to tell apart",
                     Noun(kind(), axis_));
  }
  return projection;
}

}  // namespace rankfold
