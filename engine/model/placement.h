// Where a model puts each row and column, and the sparse rows that it is asked about.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/kind.h"
#include "engine/linalg/byte_codes.h"
#include "engine/model/arrays.h"

namespace rankfold {

// A row or column of a model: its place in the Dataset that was fitted. Newer ones follow those.
using Position = uint32_t;

// One entry of a row. An event's value is negative only for a visitor's dislike.
struct Cell {
  Position position = 0;
  double value = 0;
  Time time = kNoTime;
};

// A row, in the order of positions.
using History = std::span<const Cell>;

// One row or column. A method fills the members that it needs.
struct Placement {
  uint32_t count = 0;            // its entries
  std::vector<float> factors;    // what a Query is multiplied with
  std::vector<float> embedding;  // where similarity is measured, if not in the factors
  // Similarity is the product of two embeddings and their scales. So this is 1 / length for a
  // cosine, and less where there is little evidence.
  float scale = 0;
  std::vector<float> traits;     // the method's own numbers, such as a bias or an idf
  std::vector<float> predictor;  // the numbers that predict ratings
  SparseVector links;            // an item's neighbours, a term's documents
  // Nothing that was fitted links to what is folded in. These are the links that such columns would
  // have to it: for an item those of other items, and for a document those of its terms.
  SparseVector inbound;
};

// The same for every row, or every column, that was fitted.
struct Placements {
  Array<uint32_t> counts;
  Array<float> popularity;  // the counts, with old entries faded by a half-life that was asked for
  Vectors factors;
  Vectors embedding;
  ByteCodes factor_codes;     // for the scan; Fit makes these
  ByteCodes embedding_codes;  // in their own order; empty if factor_codes serve as they are
  Array<float> scales;
  Vectors traits;
  Vectors predictor;
  SparseArray links;

  const Vectors& Embedding() const { return embedding.empty() ? factors : embedding; }

  static void Fields(auto& self, auto&& visit) {
    visit(self.counts, {.name = "counts"});
    visit(self.popularity, {.name = "popularity"});
    visit(self.factors, {.name = "factors"});
    visit(self.embedding, {.name = "embedding"});
    visit(self.factor_codes, {.name = "factor_codes"});
    visit(self.embedding_codes, {.name = "embedding_codes"});
    visit(self.scales, {.name = "scales"});
    visit(self.traits, {.name = "traits"});
    visit(self.predictor, {.name = "predictor"});
    visit(self.links, {.name = "links"});
  }
};

// One row's entry in a column that is newer than the model.
struct Contribution {
  double value = 0;
  Time time = kNoTime;
  History history;                 // the row, on the fitted columns alone
  const Placement* row = nullptr;  // what PlaceRow made of that history
};

// Gives each candidate the score dense . factors + bonus + offset.
struct Query {
  std::vector<float> dense;  // as wide as the factors, or empty
  SparseVector bonus;
  float offset = 0;
  // Scores nearer to 0 than this are noise, and such candidates are put in order of popularity.
  float noise = 0;
};

}  // namespace rankfold
