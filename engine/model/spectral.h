// The model that is one truncated SVD, A ~ U S V', of the weighted matrix. Rows lie at U S and
// columns at V S, both divided by SpectralModel::unit. A row a folds in at (a - centroid) V and
// scores the columns by its row of A_k, with the centroid and any biases put back. A new column c
// lies at U'c.
#pragma once

#include <memory>

#include "engine/model/fit.h"
#include "engine/model/fold.h"

namespace rankfold {

// The elements of Placement::traits.
enum SpectralTrait {
  kWeightTrait,      // a bias or an idf
  kLengthTrait,      // of the weighted and centred row or column, in units
  kMultiplierTrait,  // what made a row's length 1 under tfidf
  kSpectralTraits,
};

// Fills the model's summary, factors, scales and traits.
void FitSpectral(const Dataset& dataset, const FitOptions& options, const FitResources& resources,
                 const Context& context, Model& model);

// 1 / |embedding|, or 0 if that is too short beside `length` to have a direction.
float CosineScale(std::span<const float> embedding, double length);
// Placement::scale for a column with `count` entries.
float ColumnScale(const Model& model, std::span<const float> embedding, double length,
                  size_t count);

std::unique_ptr<Folder> MakeSpectralFolder(const Model& model);
std::unique_ptr<Predictor> MakeSpectralPredictor(const Model& model);

// A vector q that is multiplied as it is: A_k q = unit (query's scores of the rows).
struct FoldedVector {
  Query query;
  float scale = 0;  // for cosines
  double unit = 1;
  double length = 0;  // |q|
};

// For cosines, which compare it with rows that may be centred, it is centred as they are.
FoldedVector FoldVector(const Model& model, const Space& columns, History vector, bool for_cosines);

}  // namespace rankfold
