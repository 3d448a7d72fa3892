// Chooses the blend's settings on a held-out slice of the data. In a team, process 0 chooses, and
// all share the fits that it tries.
#pragma once

#include <cstddef>
#include <optional>

#include "engine/base/context.h"
#include "engine/model/dataset.h"
#include "engine/model/model.h"

namespace rankfold::blend {

// An upper estimate of the bytes that tuning needs beyond those of a fit.
size_t TuningMemory(const Dataset& dataset, const Team& team);

// Reads the model's kind, options and summary of the data. The dense signals get at most
// `most_dimensions` together. Returns nothing if the data is too small to tune on.
std::optional<BlendSummary> TuneBlend(const Dataset& dataset, const Model& model,
                                      size_t most_dimensions, const Context& context);

}  // namespace rankfold::blend
