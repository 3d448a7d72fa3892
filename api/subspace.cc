#include "api/subspace.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "engine/model/weighting.h"

namespace rankfold {
namespace {

Labels LabelsWhere(const Labels& labels, const auto& keep) {
  Labels kept;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (!keep(i)) continue;
    kept.Add(labels.numbers[i], {std::string(labels.ids[i]), std::string(labels.titles[i]),
                                 labels.tags[i], labels.available[i] != 0});
  }
  return kept;
}

void DropEmptyRows(Dataset& dataset) {
  std::vector<uint64_t>& offsets = dataset.matrix.offsets;
  dataset.rows = LabelsWhere(dataset.rows, [&](size_t i) { return offsets[i] < offsets[i + 1]; });
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
}

void DropEmptyColumns(Dataset& dataset) {
  const std::vector<uint32_t> counts = dataset.ColumnCounts();
  dataset.columns = LabelsWhere(dataset.columns, [&](size_t j) { return counts[j] > 0; });
  std::vector<uint32_t> places(counts.size());
  for (size_t j = 1; j < counts.size(); ++j)
    places[j] = places[j - 1] + (counts[j - 1] > 0 ? 1 : 0);
  for (uint32_t& column : dataset.matrix.indices) column = places[column];
  dataset.matrix.columns = dataset.columns.size();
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
  const size_t named = labels().size();
  if (HasUsers(kind())) DropEmptyRows(dataset_);
  if (kind() != Kind::kMatrix) DropEmptyColumns(dataset_);
  if (const size_t empty = named - labels().size(); empty > 0) {
    context.Notice(fmt::format("{}s without entries are left out: {}", Noun(kind(), axis_), empty));
  }
  if (WeightingFor(kind(), options.weighting) != Weighting::kNone) {
    dataset_.matrix.values = WeighMatrix(dataset_, options.weighting, 0, context).values;
  }
  if (axis_ == Axis::kColumns) dataset_.matrix = Transpose(matrix(), context);
}

Projection PointSet::Project(size_t dimensions, bool center, const Context& context) const {
  Projection projection =
      ProjectRows(matrix(),
                  {.rank = std::min({dimensions, matrix().rows(), matrix().columns}),
                   .tolerance = options_.tolerance,
                   .center = center,
                   .seed = static_cast<uint64_t>(options_.seed),
                   .with_errors = false},
                  context);
  if (projection.svd.singular_values.empty()) {
    throw StateError("after weighting every {} is the same, so there is nothing to tell apart",
                     Noun(kind(), axis_));
  }
  return projection;
}

}  // namespace rankfold
