// Chooses the blend's settings on a held-out slice of the data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "engine/base/context.h"
#include "engine/model/dataset.h"
#include "engine/model/model.h"

namespace rankfold::blend {

// At full rank the spectral signal gives every unseen item 0, so it stays well below.
constexpr size_t MostSpectralRank(size_t smaller_side) {
  return std::max<size_t>(1, smaller_side / 4);
}

// Reads the model's kind, options and summary of the data. The dense signals get at most
// `most_dimensions` together. Returns nothing if the data is too small to tune on.
std::optional<BlendSummary> TuneBlend(const Dataset& dataset, const Model& model,
                                      size_t most_dimensions, const Context& context);

}  // namespace rankfold::blend
