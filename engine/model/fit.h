// Fits a model to a dataset, by the method that the options and the kind of data call for.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>

#include "engine/base/context.h"
#include "engine/model/dataset.h"
#include "engine/model/model.h"

namespace rankfold {

struct FitResources {
  const Model* previous = nullptr;                     // whose tuned settings may be reused
  size_t memory = std::numeric_limits<size_t>::max();  // bytes that may still be allocated
};

// Throws StateError if the dataset has no entries, and Error if it cannot fit in the memory. In a
// team, only process 0 needs `previous`, and only its model is whole.
Model Fit(const Dataset& dataset, const FitOptions& options, const FitResources& resources,
          const Context& context);

// The greatest rank up to `wanted` for which bytes(rank) fits in every process's memory. Lowering
// it gives a notice, or an Error if the options name the rank.
size_t RankThatFits(size_t wanted, const FitOptions& options, const FitResources& resources,
                    const std::function<size_t(size_t rank)>& bytes, const Context& context);

}  // namespace rankfold
