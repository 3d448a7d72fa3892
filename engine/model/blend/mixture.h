// Finds the best way to mix signals that have been scored on a shortlist.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "engine/model/blend/trial.h"

namespace rankfold::blend {

// Signals of one kind, by rising dimensions.
struct SignalLadder {
  std::vector<size_t> dimensions;
  std::vector<Signal> signals;
};

// Weights are for signals scaled to one size. The other members are indices.
struct Mixture {
  static constexpr std::array kTilts = {-0.8, -0.4, -0.2, 0.0, 0.2, 0.4, 0.8};
  static constexpr int kNoTilt = 3;

  int spectral = 0;
  int factors = 0;
  double spectral_weight = 0;
  double factor_weight = 0;
  double neighbour_weight = 0;
  int neighbour_tilt = kNoTilt;
  int tilt = kNoTilt;
};

// Borrows the shortlist.
class Mixer {
 public:
  // A list is judged far past its top, which makes the measure steadier.
  static constexpr size_t kDepth = 60;

  Mixer(const Shortlist& shortlist, std::span<const float> reaches, size_t most_dimensions);

  SignalLadder spectral;
  SignalLadder factors;
  Signal neighbours;

  // The nDCG of each probe, with each item's score times its boost if those are given.
  std::vector<double> Measure(const Mixture& mixture, size_t depth = kDepth,
                              std::span<const float> boosts = {}) const;
  // The mean nDCG, less a charge for the time that a query takes and for each tilt.
  double Merit(const Mixture& mixture) const;
  // Climbs from the best dense signal, with or without neighbours, by one change at a time.
  Mixture Best() const;
  // Sets the dimensions, the weights and the tilts.
  void Describe(const Mixture& mixture, BlendSettings& settings) const;

 private:
  std::vector<Mixture> Steps(const Mixture& from) const;

  const Shortlist& shortlist_;
  std::span<const float> reaches_;
  size_t most_dimensions_;
  std::vector<Shortlist::Scores> tilts_;
};

double MeanGain(const std::vector<double>& gains);

}  // namespace rankfold::blend
