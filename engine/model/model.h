// A fitted model: the same type in memory and mapped from a file. Immutable, and cheap to copy.
// Members may be arrays, numbers, strings, named enums, vectors of numbers, optionals, or structs
// of those. Their field names are part of the stored format.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/base/array.h"
#include "engine/base/kind.h"
#include "engine/linalg/svd.h"
#include "engine/model/blend/blend_model.h"
#include "engine/model/catalog.h"
#include "engine/model/data_summary.h"
#include "engine/model/fit_options.h"
#include "engine/model/placement.h"
#include "engine/model/rating/rating_model.h"

namespace rankfold {

// What `build` and `info` show.
struct ModelSummary {
  Method method = Method::kSvd;
  Weighting weighting = Weighting::kAuto;
  int64_t rank = 0;        // singular vectors
  int64_t dimensions = 0;  // the width of the factors that a query scans
  Solver solver = Solver::kAuto;
  bool center = false;
  std::vector<double> singular_values;
  double worst_residual = 0;
  double spectral_error = 0;
  double frobenius_error = 0;
  int64_t processes = 1;  // that shared the build
  std::optional<BlendSummary> top_n;
  std::optional<RatingSummary> ratings;

  // Takes the rank, solver, values and errors from `svd`.
  void Describe(const Svd& svd);

  static void Fields(auto& self, auto&& visit) {
    visit(self.method, {.name = "method"});
    visit(self.weighting, {.name = "weighting"});
    visit(self.rank, {.name = "rank"});
    visit(self.dimensions, {.name = "dimensions"});
    visit(self.solver, {.name = "solver"});
    visit(self.center, {.name = "center"});
    visit(self.singular_values, {.name = "singular_values"});
    visit(self.worst_residual, {.name = "worst_residual"});
    visit(self.spectral_error, {.name = "spectral_error"});
    visit(self.frobenius_error, {.name = "frobenius_error"});
    visit(self.processes, {.name = "processes"});
    visit(self.top_n, {.name = "top_n"});
    visit(self.ratings, {.name = "ratings"});
  }
};

// What a model that is one SVD keeps beside its placements; see spectral.h.
struct SpectralModel {
  double unit = 1;  // factors are divided by this power of two, so that any scale fits a float
  double spectral_bound = 0;
  Array<double> centroid;
  std::vector<double> projected_centroid;  // V' centroid
  double centroid_square = 0;
  double mean_length = 0;     // of a document, in terms
  double enough_entries = 1;  // a column with fewer is less similar to everything

  static void Fields(auto& self, auto&& visit) {
    visit(self.unit, {.name = "unit"});
    visit(self.spectral_bound, {.name = "spectral_bound"});
    visit(self.centroid, {.name = "centroid"});
    visit(self.projected_centroid, {.name = "projected_centroid"});
    visit(self.centroid_square, {.name = "centroid_square"});
    visit(self.mean_length, {.name = "mean_length"});
    visit(self.enough_entries, {.name = "enough_entries"});
  }
};

struct Model {
  Kind kind = Kind::kMatrix;
  FitOptions options;  // as they were given
  ModelSummary summary;
  DataSummary data;
  Catalog row_names;
  Catalog column_names;
  Placements rows;
  Placements columns;
  SpectralModel spectral;
  BlendModel blend;
  RatingModel rating;
  // Not stored, so that equal builds give equal bytes.
  SvdWork svd_work;
  double sweep_seconds = 0;
  double rating_seconds = 0;

  ArrayTable ToTable() const;
  // Shares the table's arrays. A member that the table lacks keeps its default.
  static Model FromTable(const ArrayTable& table);

  static void Fields(auto& self, auto&& visit) {
    visit(self.kind, {.name = "kind"});
    visit(self.options, {.name = "options"});
    visit(self.summary, {.name = "summary"});
    visit(self.data, {.name = "data"});
    visit(self.row_names, {.name = "row_names"});
    visit(self.column_names, {.name = "column_names"});
    visit(self.rows, {.name = "rows"});
    visit(self.columns, {.name = "columns"});
    visit(self.spectral, {.name = "spectral"});
    visit(self.blend, {.name = "blend"});
    visit(self.rating, {.name = "rating"});
  }
};

}  // namespace rankfold
