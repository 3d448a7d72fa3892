// Predicted ratings under --method best: variational least squares on the observed ratings.
//
//   rating(u, i) = mean + deviation (x_u . y_i + error),   error ~ N(0, noise / (w_u w_i))
//   x_u = (1, bias, factors),   y_i = (bias, 1, factors)
//
// Each x and y has a Gaussian prior whose mean follows from who rated what (features.h, prior.h),
// and a Gaussian posterior (belief.h). The weights w tell steady users and items from erratic ones.
#pragma once

#include <cstddef>
#include <memory>

#include "engine/base/context.h"
#include "engine/model/dataset.h"
#include "engine/model/fit_options.h"
#include "engine/model/fold.h"
#include "engine/model/model.h"

namespace rankfold {

// Fills model.rating, model.summary.ratings and model.columns.predictor, given model.data and at
// least one rating. The same input and thread count give the same bytes.
void FitRatings(const Dataset& dataset, const FitOptions& options, const Context& context,
                Model& model);

// An upper estimate of the bytes that FitRatings allocates.
size_t RatingMemory(const Dataset& dataset, const Context& context);

// Borrows the model.
std::unique_ptr<Predictor> MakeRatingPredictor(const Model& model);

}  // namespace rankfold
