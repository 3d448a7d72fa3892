// What a model remembers about the values that it was fitted to.
#pragma once

#include <cstdint>

#include "engine/base/context.h"
#include "engine/base/fields.h"
#include "engine/model/dataset.h"

namespace rankfold {

struct DataSummary {
  uint64_t entries = 0;
  // For ratings these are the ends of the scale, which a few slips far outside it do not move.
  double lowest = 0;
  double highest = 0;
  double mean = 0;
  double typical =
      0;  // the median of a sample; what a visitor's like of an item counts as in events
  Time latest = kNoTime;

  static void Fields(auto& self, auto&& visit) {
    visit(self.entries, {.name = "entries"});
    visit(self.lowest, {.name = "lowest"});
    visit(self.highest, {.name = "highest"});
    visit(self.mean, {.name = "mean"});
    visit(self.typical, {.name = "typical"});
    visit(self.latest, {.name = "latest"});
  }
};

// The dataset has entries. Gives a notice of ratings that are off the scale.
DataSummary SummarizeData(const Dataset& dataset, const Context& context);

}  // namespace rankfold
