// The blend's signals, fitted to a slice and scored on its probes' shortlists.
#pragma once

#include <span>
#include <vector>

#include "engine/model/blend/evidence.h"
#include "engine/model/blend/least_squares.h"
#include "engine/model/blend/shortlist.h"
#include "engine/model/blend/slice.h"

namespace rankfold::blend {

struct Signal {
  Shortlist::Scores scores;
  double size = 1;  // the mean of each list's greatest score, by which signals are compared
};

// Borrows its arguments. `settings` say only how a history is weighed.
class Trial {
 public:
  // Shortlists by neighbours, by `svd` and by popularity.
  Trial(const Slice& slice, const Evidence& evidence, const Preference& preference, const Svd& svd,
        uint64_t seed, const Context& context);

  const Shortlist& shortlist() const { return shortlist_; }

  Signal Popularity() const;
  Signal Neighbours(const BlendSettings& settings) const;
  // One signal for each of the rising `ranks`.
  std::vector<Signal> Spectral(const Svd& svd, std::span<const size_t> ranks,
                               const BlendSettings& settings) const;
  Signal LeastSquares(const LeastSquaresFit& fit, double confidence,
                      const BlendSettings& settings) const;

 private:
  std::vector<std::vector<Position>> Candidates(const Svd& svd) const;
  // Each cell's opinion, over its item's reach to this power.
  SparseVector Weights(const Probe& probe, const BlendSettings& settings, int power) const;
  void AddNeighbours(const Probe& probe, const BlendSettings& settings,
                     std::span<float> scores) const;

  const Slice& slice_;
  const Evidence& evidence_;
  const Preference& preference_;
  const Context& context_;
  std::vector<float> counts_;
  SparseMatrix<float> links_;
  Shortlist shortlist_;
};

}  // namespace rankfold::blend
