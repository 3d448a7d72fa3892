// Clusters of the stored data: k-means on its leading singular vectors. Projecting keeps the
// distances between cluster centres and drops nearly all the noise, which in many dimensions would
// hide them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/subspace.h"

namespace rankfold {

struct ClusterOptions {
  std::optional<int64_t> clusters;
  std::optional<int64_t> dimensions;
  int64_t restarts = 10;
  SubspaceOptions subspace;
  std::string plot;

  static void Fields(auto& self, auto&& visit) {
    visit(self.clusters,
          {.name = "clusters", .help = "how many to find", .value = "C", .min = 1, .max = 10'000});
    visit(self.dimensions,
          {.name = "dimensions",
           .help = "singular vectors to project on (default: C; at least 10 but for a matrix)",
           .value = "D",
           .min = 1,
           .max = 10'000});
    visit(self.restarts, {.name = "restarts",
                          .help = "runs of k-means, of which the best is kept",
                          .value = "N",
                          .min = 1,
                          .max = 1000});
    SubspaceOptions::Fields(self.subspace, visit);
    visit(self.plot,
          {.name = "plot", .help = "draw the clusters", .value = "FILE.svg", .local = true});
  }
};

struct ClusteredPoint {
  std::string id;
  int64_t cluster = 0;
  std::optional<std::string> title;

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, {.name = "id", .help = "the point's id"});
    visit(self.cluster, {.name = "cluster", .help = "its cluster, from 0 for the largest"});
    visit(self.title, {.name = "title", .help = "its title, if it has one"});
  }
};

struct ClusterSummary {
  int64_t cluster = 0;
  int64_t size = 0;
  std::vector<Named> leading;

  static void Fields(auto& self, auto&& visit) {
    visit(self.cluster, {.name = "cluster", .help = "its number"});
    visit(self.size, {.name = "size", .help = "the points in it"});
    visit(self.leading, {.name = "leading", .help = "the items, terms or columns that mark it"});
  }
};

struct ClusterResult {
  std::vector<ClusterSummary> clusters;
  std::vector<ClusteredPoint> points;  // in the order of ingestion
};

// Needs no model. Gives fewer clusters than asked, with a notice, if too few points differ.
ClusterResult Cluster(const StoreView& store, const ClusterOptions& options,
                      const Context& context);

}  // namespace rankfold
