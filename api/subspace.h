// What project and cluster share: one side of the stored data as points in its best-fit subspace.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "api/side.h"
#include "engine/analysis/projection.h"
#include "engine/base/context.h"
#include "engine/model/dataset.h"
#include "engine/model/fit_options.h"
#include "storage/store_view.h"

namespace rankfold {

struct SubspaceOptions {
  std::optional<SideName> of;
  Weighting weighting = Weighting::kAuto;
  double tolerance = 1e-3;
  int64_t seed = 1;

  static void Fields(auto& self, auto&& visit) {
    visit(self.of, {.name = "of", .help = "what the points are (default: items, docs or rows)"});
    visit(self.weighting, {.name = "weighting", .help = "what to do to the values first"});
    visit(self.tolerance, {.name = "tolerance",
                           .help = "the largest relative residual of a singular vector",
                           .value = "T",
                           .min = 1e-13,
                           .max = 0.1});
    visit(self.seed, {.name = "seed", .help = "for random choices", .value = "S", .min = 0});
  }
};

struct Named {
  std::string id;
  std::optional<std::string> title;

  // The title, or without one the id.
  const std::string& Name() const { return title ? *title : id; }
  static Named At(const Labels& labels, size_t place);

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, {.name = "id", .help = "its id"});
    visit(self.title, {.name = "title", .help = "its title, if it has one"});
  }
};

std::string JoinNames(const std::vector<Named>& list);

// Reorders one value for each label as the ids first arrived, so a file's rows keep their order.
template <class T>
std::vector<T> InArrivalOrder(const Labels& labels, std::vector<T> values) {
  std::vector<size_t> places(values.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](size_t place) { return labels.numbers[place]; });
  std::vector<T> ordered;
  ordered.reserve(values.size());
  for (const size_t place : places) ordered.push_back(std::move(values[place]));
  return ordered;
}

// The matrix as --method svd weights it, with a row for each point. A user, item or term without
// entries is no point, since nothing is known of it.
class PointSet {
 public:
  // Throws StateError if the index has no entries.
  PointSet(const StoreView& store, const SubspaceOptions& options, const Context& context);

  Kind kind() const { return dataset_.kind; }
  Axis axis() const { return axis_; }
  const Labels& labels() const { return axis_ == Axis::kRows ? dataset_.rows : dataset_.columns; }
  // The items, terms or columns, whichever side the points are.
  const Labels& columns() const { return dataset_.columns; }
  const Labels& features() const { return axis_ == Axis::kRows ? dataset_.columns : dataset_.rows; }
  SparseView<double> matrix() const { return dataset_.matrix.View(); }

  // Fewer dimensions than asked if the rank is lower. Throws StateError if it is 0.
  Projection Project(size_t dimensions, bool center, const Context& context) const;

 private:
  SubspaceOptions options_;
  Dataset dataset_;
  Axis axis_;
};

}  // namespace rankfold
