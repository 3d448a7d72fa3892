// Every query is a row, folded in: a known user, a visitor, a new document, a search text. Each
// method says here how. All are pure functions of a model, safe on any thread, and single-threaded.
// A history names only columns whose Count is above 0, and may be empty.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/model/model.h"
#include "engine/model/placement.h"
#include "engine/model/space.h"

namespace rankfold {

// Borrows its model.
class Folder {
 public:
  virtual ~Folder() = default;

  // What scores the columns for this row.
  virtual Query Ask(const Space& columns, History history) const = 0;
  // For each of `targets`, a row with each cell's part of its score under Ask.
  virtual Matrix<float> ScoreShares(const Space& columns, History history,
                                    std::span<const Position> targets) const = 0;

  // For a fitted row's own history, this is where the model has it.
  virtual Placement PlaceRow(const Space& columns, History history) const = 0;
  // Each cell's part of (the embedding that PlaceRow gives) . direction.
  virtual std::vector<float> RowShares(const Space& columns, History history,
                                       std::span<const float> direction) const = 0;

  // Places a column that had no entries when the model was fitted.
  virtual Placement PlaceColumn(std::span<const Contribution> entries) const = 0;
};

struct Prediction {
  double rating = 0;
  std::optional<double> stddev;
};

// Borrows its model.
class Predictor {
 public:
  virtual ~Predictor() = default;

  // One prediction for each target; a target with no position is an unknown column.
  virtual std::vector<Prediction> Predict(
      const Space& columns, History history,
      std::span<const std::optional<Position>> targets) const = 0;

  // Placement::predictor for a column that had no entries when the model was fitted.
  virtual std::vector<float> PlaceColumn(std::span<const Contribution> entries) const = 0;
};

std::unique_ptr<Folder> MakeFolder(const Model& model);
// Null if the model's scores are not on the scale of the stored values.
std::unique_ptr<Predictor> MakePredictor(const Model& model);

}  // namespace rankfold
