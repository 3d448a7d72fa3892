// Fits a model to the stored data and makes it the current one.
#pragma once

#include <optional>

#include "api/index.h"
#include "engine/model/model.h"

namespace rankfold {

struct BuildOptions {
  FitOptions fit;
  bool same_options = false;

  static void Fields(auto& self, auto&& visit) {
    FitOptions::Fields(self.fit, visit);
    visit(self.same_options, {.name = "same_options",
                              .help = "use the options of the current model, if there is one"});
  }
};

struct BuildResult {
  Kind kind = Kind::kMatrix;
  uint64_t entries = 0;
  ModelSummary model;
  double seconds = 0;
  double svd_seconds = 0;    // of the final SVD and its verification
  double sweep_seconds = 0;  // of one sweep of the top-N least squares, if there were any

  static void Fields(auto& self, auto&& visit) {
    visit(self.kind, {.name = "kind"});
    visit(self.entries, {.name = "entries"});
    visit(self.model, {.name = "model"});
    visit(self.seconds, {.name = "seconds"});
    visit(self.svd_seconds, {.name = "svd_seconds"});
    visit(self.sweep_seconds, {.name = "sweep_seconds"});
  }
};

// The view's current model, if it has one that can be read.
std::optional<Model> ReadableModel(const StoreView& view);

// Queries and writes go on meanwhile. If it throws, the index is as it was.
BuildResult Build(Index& index, const BuildOptions& options, const Context& context);

}  // namespace rankfold
