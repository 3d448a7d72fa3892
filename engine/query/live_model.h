// A model under layers of what changed since it was fitted.
#pragma once

#include <array>
#include <memory>

#include "engine/model/fold.h"
#include "engine/query/live_names.h"

namespace rankfold {

// Immutable, and safe to share between threads.
class LiveModel {
 public:
  explicit LiveModel(Model model);
  // The model of `other` under these layers instead.
  LiveModel(const LiveModel& other, Layers layers);
  ~LiveModel();

  const Model& model() const;
  const Folder& folder() const;
  const Predictor* predictor() const;
  // By titles and tags; see content.h. The first call indexes those.
  SparseVector ContentNeighbours(Position item) const;

  const Layers& layers() const { return layers_; }
  const LiveNames& names(Axis axis) const { return names_[axis == Axis::kRows ? 0 : 1]; }
  const Space& space(Axis axis) const { return spaces_[axis == Axis::kRows ? 0 : 1]; }
  // The rows that were made, changed or deleted since the fit.
  PositionSet ChangedRows() const;

 private:
  struct Fitted;
  LiveModel(std::shared_ptr<const Fitted> fitted, Layers layers);

  std::shared_ptr<const Fitted> fitted_;
  Layers layers_;
  std::array<LiveNames, 2> names_;
  std::array<Space, 2> spaces_;
};

}  // namespace rankfold
