// The blend fitted to one slice. It says how well any settings find the held-out entries, and
// remembers each signal's scores, so that only a new signal takes time.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/model/blend/evidence.h"
#include "engine/model/blend/least_squares.h"
#include "engine/model/blend/shortlist.h"
#include "engine/model/blend/slice.h"

namespace rankfold::blend {

// Weights here are for signals scaled to one size. Borrows the model and the context.
class Trial {
 public:
  Trial(Slice slice, const Model& model, size_t rank, const Context& context);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  const Slice& slice() const { return slice_; }
  const Evidence& evidence() const { return evidence_; }
  size_t rank() const { return svd_.singular_values.size(); }

  // Starts afresh from an SVD of at most this rank. It nominates the shortlists, with the
  // neighbours and popularity.
  void Decompose(size_t rank);

  // A gain for each probe of every process.
  std::vector<double> Measure(const BlendSettings& settings, Shortlist::Gain gain);
  std::vector<double> MeasurePopularity(Shortlist::Gain gain) const;
  // The same settings with weights for the signals as they are.
  BlendSettings Unscaled(BlendSettings settings);

 private:
  struct Signal {
    Shortlist::Scores scores;
    double size = 1;  // the mean of each list's greatest score
  };
  // What a signal depends on: dimensions, confidence, ridge, emphasis and half-life.
  using SignalKey = std::tuple<int64_t, double, double, double, double>;

  std::vector<std::vector<Position>> Candidates() const;
  // Each cell's opinion, over its item's reach to this power.
  SparseVector Weights(const Probe& probe, const BlendSettings& settings, int power) const;
  void AddNeighbours(const Probe& probe, const BlendSettings& settings,
                     std::span<float> scores) const;

  const Signal& Remember(int64_t dimensions, double confidence, double ridge,
                         const BlendSettings& settings,
                         const std::function<Shortlist::Scores()>& score);
  const Signal& Neighbours(const BlendSettings& settings);
  const Signal& Spectral(const BlendSettings& settings);
  const Signal& LeastSquares(const BlendSettings& settings);
  // Null if they would all be 1.
  const Shortlist::Scores* Boosts(const BlendSettings& settings);

  Slice slice_;
  const Context& context_;
  uint64_t seed_;
  Preference preference_;
  Evidence evidence_;
  Svd svd_;
  Matrix<float> spectral_factors_;
  std::vector<float> counts_;
  SparseMatrix<float> links_;
  std::unique_ptr<const Shortlist> shortlist_;
  std::map<SignalKey, Signal> signals_;
  std::map<std::tuple<double, double, double>, Shortlist::Scores> boosts_;
  LeastSquaresOptions last_options_{.factors = 0};
  LeastSquaresFit last_fit_;
};

}  // namespace rankfold::blend
