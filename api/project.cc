#include "api/project.h"

#include <algorithm>
#include <cmath>

#include "api/plot/figure.h"

namespace rankfold {
namespace {

constexpr size_t kLoadingsPerAxis = 8;
constexpr size_t kScreeAxes = 10;

std::vector<Loading> LeadingLoadings(const PointSet& points, const Projection& projection,
                                     size_t axis) {
  const auto loading = [&](size_t j) {
    return points.axis() == Axis::kRows
               ? projection.svd.right(j, axis)
               : projection.coordinates(j, axis) / projection.svd.singular_values[axis];
  };
  std::vector<double> sizes(points.columns().size());
  for (size_t j = 0; j < sizes.size(); ++j) {
    sizes[j] = points.columns().available[j] != 0 ? std::abs(loading(j)) : 0;
  }
  std::vector<Loading> loadings;
  for (const size_t j : HighestScores(sizes, kLoadingsPerAxis)) {
    loadings.push_back({Named::At(points.columns(), j), loading(j)});
  }
  return loadings;
}

std::vector<double> SharesOfAxes(const Svd& svd) {
  std::vector<double> shares = svd.singular_values;
  for (double& share : shares) share = std::pow(share / svd.frobenius_norm, 2);
  return shares;
}

ProjectionSummary SummariseProjection(const PointSet& points, const Projection& projection) {
  const Svd& svd = projection.svd;
  ProjectionSummary summary{.singular_values = svd.singular_values,
                            .explained_variance_ratio = SharesOfAxes(svd)};
  const auto degrees = static_cast<double>(std::max<size_t>(points.labels().size(), 2) - 1);
  for (size_t axis = 0; axis < svd.singular_values.size(); ++axis) {
    const double value = svd.singular_values[axis];
    summary.explained_variance.push_back(value * value / degrees);
    summary.loadings.push_back(LeadingLoadings(points, projection, axis));
  }
  if (!svd.centroid.empty()) {
    const Labels& features = points.features();
    std::vector<std::string> ids;
    for (size_t j = 0; j < features.size(); ++j) ids.emplace_back(features.ids[j]);
    summary.centroid = InArrivalOrder(features, svd.centroid);
    summary.centroid_ids = InArrivalOrder(features, std::move(ids));
  }
  return summary;
}

// The points farthest out are named. With one axis, they are spread out in the order of their ids.
Figure DrawProjection(const PointSet& points, const ProjectResult& result,
                      const std::vector<double>& scree_shares) {
  const std::vector<double>& shares = result.summary.explained_variance_ratio;
  const auto axis_label = [&](size_t axis) {
    return fmt::format("axis {} ({:.3g}%)", axis + 1, 100 * shares[axis]);
  };
  const bool flat = shares.size() == 1;
  const std::string_view noun = Noun(points.kind(), points.axis());
  Panel scatter{.title = "Coordinates",
                .x_label = axis_label(0),
                .y_label = flat ? fmt::format("{}s by id", noun) : axis_label(1),
                .width = 680};
  std::vector<double> distances;
  for (const ProjectedPoint& point : result.points) {
    const double y = flat ? static_cast<double>(distances.size() + 1) : point.coordinates[1];
    scatter.dots.push_back({point.coordinates[0], y});
    distances.push_back(std::hypot(point.coordinates[0], flat ? 0 : y));
  }
  for (const size_t i : HighestScores(distances, 30)) {
    scatter.captions.push_back({scatter.dots[i], Named::At(points.labels(), i).Name()});
  }
  const bool centred = result.summary.centroid.has_value();
  Panel scree{.title = "Scree plot",
              .x_label = "axis",
              .y_label = centred ? "% of the variance" : "% of the sum of squares",
              .width = 360};
  for (const double share : scree_shares) {
    scree.bars.push_back({static_cast<double>(scree.bars.size() + 1), 100 * share});
  }
  Figure figure{.title =
                    fmt::format("{} of {} {}s", centred ? "Principal components" : "Projection",
                                result.points.size(), noun)};
  figure.panels.push_back(std::move(scatter));
  figure.panels.push_back(std::move(scree));
  return figure;
}

}  // namespace

ProjectResult Project(const StoreView& store, const ProjectOptions& options,
                      const Context& context) {
  CheckOptions(options);
  CheckPlotPath(options.plot);
  const PointSet points(store, options.subspace, context);
  const Projection projection = points.Project(options.dimensions, options.center, context);
  const size_t rank = projection.svd.singular_values.size();
  if (std::cmp_less(rank, options.dimensions)) {
    context.Notice(fmt::format("the data has rank {}, so --dimensions is lowered to that", rank));
  }
  ProjectResult result{SummariseProjection(points, projection)};
  result.points.reserve(points.labels().size());
  for (size_t i = 0; i < points.labels().size(); ++i) {
    Named named = Named::At(points.labels(), i);
    const auto row = projection.coordinates.Row(i);
    result.points.push_back(
        {std::move(named.id), {row.begin(), row.end()}, std::move(named.title)});
  }
  if (!options.plot.empty()) {
    // A solve of its own, so that asking for a plot changes no coordinate.
    const std::vector<double> shares =
        rank < kScreeAxes ? SharesOfAxes(points.Project(kScreeAxes, options.center, context).svd)
                          : result.summary.explained_variance_ratio;
    SaveSvg(DrawProjection(points, result, shares), options.plot);
  }
  result.points = InArrivalOrder(points.labels(), std::move(result.points));
  return result;
}

}  // namespace rankfold
