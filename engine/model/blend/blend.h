// Top-N lists under --method best, for ratings and events. An item's score for a history is
//
//   boost (least squares + spectral + neighbours)
//
// with the three signals weighed as a held-out slice of the data suggests. docs/top-n.md has the
// formulas.
#pragma once

#include <memory>

#include "engine/base/context.h"
#include "engine/model/dataset.h"
#include "engine/model/fit.h"
#include "engine/model/fold.h"
#include "engine/model/model.h"

namespace rankfold {

// `model` comes with its kind, options, summary of the data and counts. Fills its blend, its
// placements other than the predictors, and its summary.
void FitBlend(const Dataset& dataset, const FitOptions& options, const FitResources& resources,
              const Context& context, Model& model);

std::unique_ptr<Folder> MakeBlendFolder(const Model& model);

}  // namespace rankfold
