// The data that the blend is tuned on: a sample of the users, some with entries held out.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/model/dataset.h"
#include "engine/model/placement.h"

namespace rankfold::blend {

// A user whose held-out entries are to be found.
struct Probe {
  std::vector<Cell> history;
  std::vector<Position> relevant;  // rising, and not empty; of ratings, only the high ones
};

struct Slice {
  Dataset rest;  // has no labels
  std::vector<Probe> probes;
  double sampled = 1;  // the fraction of the users that were kept

  // Holds out a fifth of a probe's entries. Where there are times these are the latest, and the
  // probes are the users who were active last.
  static Slice Cut(const Dataset& dataset, uint64_t seed);

  // Whether the differences between settings would stand out from chance.
  bool CanTune() const;
};

}  // namespace rankfold::blend
