// Coordinates in the best-fit subspace of the stored data or, with centring, principal components.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/subspace.h"

namespace rankfold {

struct ProjectOptions {
  int64_t dimensions = 2;
  bool center = false;
  SubspaceOptions subspace;
  std::string plot;

  static void Fields(auto& self, auto&& visit) {
    visit(self.dimensions, {.name = "dimensions",
                            .help = "coordinates for each point",
                            .value = "D",
                            .min = 1,
                            .max = 10'000});
    visit(self.center,
          {.name = "center", .help = "take out the mean point, for principal components"});
    SubspaceOptions::Fields(self.subspace, visit);
    visit(self.plot, {.name = "plot",
                      .help = "draw the points and each axis's share",
                      .value = "FILE.svg",
                      .local = true});
  }
};

struct ProjectedPoint {
  std::string id;
  std::vector<double> coordinates;
  std::optional<std::string> title;

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, {.name = "id", .help = "the point's id"});
    visit(self.coordinates, {.name = "coordinates", .help = "its row of U S"});
    visit(self.title, {.name = "title", .help = "its title, if it has one"});
  }
};

struct Loading {
  Named named;
  double loading = 0;

  static void Fields(auto& self, auto&& visit) {
    Named::Fields(self.named, visit);
    visit(self.loading, {.name = "loading", .help = "its entry in the unit singular vector"});
  }
};

struct ProjectionSummary {
  std::vector<double> singular_values;
  std::vector<double> explained_variance;
  std::vector<double> explained_variance_ratio;
  std::vector<std::vector<Loading>> loadings;
  std::optional<std::vector<double>> centroid;
  std::optional<std::vector<std::string>> centroid_ids;

  static void Fields(auto& self, auto&& visit) {
    visit(self.singular_values, {.name = "singular_values", .help = "s, for each axis"});
    visit(self.explained_variance, {.name = "explained_variance", .help = "s^2 / (points - 1)"});
    visit(self.explained_variance_ratio,
          {.name = "explained_variance_ratio", .help = "each axis's share of the sum of squares"});
    visit(self.loadings,
          {.name = "loadings", .help = "the items, terms or columns that load most on each axis"});
    visit(self.centroid, {.name = "centroid", .help = "the mean point, if it was taken out"});
    visit(self.centroid_ids, {.name = "centroid_ids", .help = "what its entries belong to"});
  }
};

struct ProjectResult {
  ProjectionSummary summary;
  std::vector<ProjectedPoint> points;  // in the order of ingestion
};

// Needs no model. Gives fewer coordinates than asked, with a notice, if the rank is lower.
ProjectResult Project(const StoreView& store, const ProjectOptions& options,
                      const Context& context);

}  // namespace rankfold
