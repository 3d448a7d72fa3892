#include "api/cluster.h"

#include <algorithm>

#include "api/plot/figure.h"
#include "engine/linalg/kernels.h"

namespace rankfold {
namespace {

constexpr size_t kLeadersPerCluster = 8;

// The members that reach farthest towards their centre, and so are both typical and well known.
std::vector<std::vector<size_t>> LeadingMembers(const Matrix<double>& coordinates,
                                                const Clustering& clustering) {
  std::vector<std::vector<size_t>> members(clustering.centres.rows());
  std::vector<std::vector<double>> reaches(members.size());
  for (size_t i = 0; i < coordinates.rows(); ++i) {
    const uint32_t label = clustering.labels[i];
    members[label].push_back(i);
    reaches[label].push_back(Dot(coordinates.Row(i), clustering.centres.Row(label)));
  }
  std::vector<std::vector<size_t>> leaders;
  for (size_t c = 0; c < members.size(); ++c) {
    for (size_t& place : leaders.emplace_back(HighestScores(reaches[c], kLeadersPerCluster))) {
      place = members[c][place];
    }
  }
  return leaders;
}

ClusterResult DescribeClusters(const PointSet& points, const Matrix<double>& coordinates,
                               const Clustering& clustering) {
  ClusterResult result;
  for (const std::vector<size_t>& leaders :
       points.axis() == Axis::kRows
           ? LeadingColumns(points.matrix(), clustering, kLeadersPerCluster)
           : LeadingMembers(coordinates, clustering)) {
    ClusterSummary summary{.cluster = std::ssize(result.clusters)};
    for (const size_t j : leaders) {
      if (points.columns().available[j] == 0) continue;
      summary.leading.push_back(Named::At(points.columns(), j));
    }
    result.clusters.push_back(std::move(summary));
  }
  result.points.reserve(points.labels().size());
  for (size_t i = 0; i < points.labels().size(); ++i) {
    Named named = Named::At(points.labels(), i);
    result.points.push_back({std::move(named.id), clustering.labels[i], std::move(named.title)});
    ++result.clusters[clustering.labels[i]].size;
  }
  return result;
}

Figure DrawClusters(const PointSet& points, const Matrix<double>& plane,
                    const ClusterResult& result) {
  const std::string_view noun = Noun(points.kind(), points.axis());
  Panel scatter{.title = "The projected points, in the plane where they spread most",
                .x_label = "principal component 1",
                .y_label = "principal component 2",
                .width = 680};
  Panel sizes{
      .title = "Sizes", .x_label = "cluster", .y_label = fmt::format("{}s", noun), .width = 360};
  Figure figure{.title = fmt::format("{} {}s in {} clusters", result.points.size(), noun,
                                     result.clusters.size())};
  for (const ClusterSummary& summary : result.clusters) {
    const size_t number = summary.cluster;
    sizes.bars.push_back({static_cast<double>(number), static_cast<double>(summary.size), number});
    scatter.captions.push_back({.text = std::to_string(number)});
    figure.legend.push_back(fmt::format("{}: {}", number, JoinNames(summary.leading)));
  }
  for (size_t i = 0; i < plane.rows(); ++i) {
    const size_t number = result.points[i].cluster;
    scatter.dots.push_back({plane(i, 0), plane(i, 1), number});
    scatter.captions[number].at.x += plane(i, 0) / sizes.bars[number].y;
    scatter.captions[number].at.y += plane(i, 1) / sizes.bars[number].y;
  }
  figure.panels.push_back(std::move(scatter));
  figure.panels.push_back(std::move(sizes));
  return figure;
}

}  // namespace

ClusterResult Cluster(const StoreView& store, const ClusterOptions& options,
                      const Context& context) {
  CheckOptions(options);
  CheckPlotPath(options.plot);
  if (!options.clusters) throw UsageError("give the number of clusters with --clusters");
  const size_t clusters = *options.clusters;
  SubspaceOptions subspace = options.subspace;
  // Who rated an item says as much of its kind as how they rated it, and biases would hide that.
  if (store.kind() == Kind::kRatings && subspace.weighting == Weighting::kAuto) {
    subspace.weighting = Weighting::kNone;
  }
  const PointSet points(store, subspace, context);

  // Rows of a matrix are places, so the origin is of no account. Documents and items are
  // directions: their length shows only how long or how popular they are.
  const bool places = points.kind() == Kind::kMatrix;
  const size_t dimensions =
      options.dimensions.value_or(std::max<size_t>(clusters, places ? 1 : 10));
  const Matrix<double> coordinates = points.Project(dimensions, places, context).coordinates;
  Matrix<double> positions = coordinates;
  const std::vector<double> weights = places ? std::vector<double>(positions.rows(), 1)
                                             : KeepDirections(points.matrix(), positions);
  const std::string_view noun = Noun(points.kind(), points.axis());
  if (const auto aside = std::ranges::count(weights, 0.0); aside > 0) {
    context.Notice(fmt::format(
        "{}s without entries or unlike all others, whose cluster means nothing: {}", noun, aside));
  }

  const Clustering clustering = KMeans(positions, weights,
                                       {.clusters = clusters,
                                        .restarts = static_cast<size_t>(options.restarts),
                                        .seed = static_cast<uint64_t>(subspace.seed)},
                                       context);
  if (clustering.centres.rows() < clusters) {
    context.Notice(fmt::format("--clusters is lowered to {}, the number of distinct {}s",
                               clustering.centres.rows(), noun));
  }
  ClusterResult result = DescribeClusters(points, coordinates, clustering);
  if (!options.plot.empty()) {
    SaveSvg(DrawClusters(points, FlattenToPlane(positions), result), options.plot);
  }
  result.points = InArrivalOrder(points.labels(), std::move(result.points));
  return result;
}

}  // namespace rankfold
