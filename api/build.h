// Fits a model to the stored data and makes it the current one.
#pragma once

#include <optional>
#include <vector>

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

// What one process of a build held and sent.
struct BuildShare {
  uint64_t rows = 0;
  uint64_t entries = 0;
  uint64_t matrix_bytes = 0;
  uint64_t sent_bytes = 0;
  uint64_t product_bytes = 0;  // those of the bytes sent that went into `svd_products`

  static void Fields(auto& self, auto&& visit) {
    visit(self.rows, {.name = "rows"});
    visit(self.entries, {.name = "entries"});
    visit(self.matrix_bytes, {.name = "matrix_bytes"});
    visit(self.sent_bytes, {.name = "sent_bytes"});
    visit(self.product_bytes, {.name = "product_bytes"});
  }
};

struct BuildResult {
  Kind kind = Kind::kMatrix;
  uint64_t entries = 0;
  ModelSummary model;
  double seconds = 0;
  double svd_seconds = 0;          // of the final SVD and its verification
  uint64_t svd_products = 0;       // the vectors that its solver multiplied by the Gram operator
  double sweep_seconds = 0;        // of one sweep of the top-N least squares, if there were any
  double rating_seconds = 0;       // of fitting the model that predicts ratings, if there is one
  std::vector<BuildShare> shares;  // one for each process

  static void Fields(auto& self, auto&& visit) {
    visit(self.kind, {.name = "kind"});
    visit(self.entries, {.name = "entries"});
    visit(self.model, {.name = "model"});
    visit(self.seconds, {.name = "seconds"});
    visit(self.svd_seconds, {.name = "svd_seconds"});
    visit(self.svd_products, {.name = "svd_products"});
    visit(self.sweep_seconds, {.name = "sweep_seconds"});
    visit(self.rating_seconds, {.name = "rating_seconds"});
    visit(self.shares, {.name = "shares"});
  }
};

// The view's current model, if it has one that can be read.
std::optional<Model> ReadableModel(const StoreView& view);

// Queries and writes go on meanwhile. If it throws, the index is as it was. Every process of the
// context's team calls it; the options of process 0 count, and only its result is whole.
BuildResult Build(Index& index, const BuildOptions& options, const Context& context);

}  // namespace rankfold
