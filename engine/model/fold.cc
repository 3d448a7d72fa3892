#include "engine/model/fold.h"

#include "engine/model/blend/blend.h"
#include "engine/model/rating/rating.h"
#include "engine/model/spectral.h"

namespace rankfold {

std::unique_ptr<Folder> MakeFolder(const Model& model) {
  return model.summary.top_n ? MakeBlendFolder(model) : MakeSpectralFolder(model);
}

std::unique_ptr<Predictor> MakePredictor(const Model& model) {
  if (model.summary.ratings) return MakeRatingPredictor(model);
  const Weighting weighting = model.summary.weighting;
  const bool keeps_scale = weighting == Weighting::kNone || weighting == Weighting::kBiases;
  return keeps_scale ? MakeSpectralPredictor(model) : nullptr;
}

}  // namespace rankfold
