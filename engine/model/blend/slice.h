// The data that the blend is tuned on: a sample of the users, some with entries held out. In a
// team, each process keeps its own users of the slice that one process would cut.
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
  static constexpr size_t kMostProbes = 4000;

  Dataset rest;  // has no labels
  std::vector<Probe> probes;

  // Of the users: enough to show what the items have in common.
  static double FractionToSample(const Dataset& dataset, const Team& team);

  // Holds out a fifth of each probe's entries, a different one for each `fold`. Where there are
  // times, the probes are the users who were active last, fold 0 holds out their latest entries,
  // and each further fold drops those and steps back.
  static Slice Cut(const Dataset& dataset, uint64_t seed, size_t fold, const Team& team);

  // Whether the differences between settings would stand out from chance.
  bool CanTune(const Team& team) const;
};

}  // namespace rankfold::blend
