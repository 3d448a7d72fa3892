#include "engine/model/blend/mixture.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rankfold::blend {
namespace {

std::vector<float> Tilted(std::span<const float> reaches, double tilt) {
  std::vector<float> powers(reaches.size());
  std::ranges::transform(reaches, powers.begin(),
                         [&](float reach) { return std::pow(reach, static_cast<float>(tilt)); });
  return powers;
}

}  // namespace

double MeanGain(const std::vector<double>& gains) {
  return std::accumulate(gains.begin(), gains.end(), 0.0) / static_cast<double>(gains.size());
}

Mixer::Mixer(const Shortlist& shortlist, std::span<const float> reaches, size_t most_dimensions)
    : shortlist_(shortlist), reaches_(reaches), most_dimensions_(most_dimensions) {
  for (const double tilt : Mixture::kTilts)
    tilts_.push_back(shortlist.Spread(Tilted(reaches, tilt)));
}

void Mixer::Describe(const Mixture& mixture, BlendSettings& settings) const {
  const auto describe = [](const SignalLadder& ladder, int step, double relative_weight,
                           int64_t& dimensions, double& weight) {
    const bool used = relative_weight > 0;
    dimensions = used ? static_cast<int64_t>(ladder.dimensions[step]) : 0;
    weight = used ? relative_weight / ladder.signals[step].size : 0;
  };
  describe(spectral, mixture.spectral, mixture.spectral_weight, settings.spectral_rank,
           settings.spectral_weight);
  describe(factors, mixture.factors, mixture.factor_weight, settings.factors,
           settings.factor_weight);
  settings.neighbour_weight = mixture.neighbour_weight / neighbours.size;
  settings.neighbour_tilt = Mixture::kTilts[mixture.neighbour_tilt];
  settings.tilt = Mixture::kTilts[mixture.tilt];
}

std::vector<double> Mixer::Measure(const Mixture& mixture, size_t depth,
                                   std::span<const float> boosts) const {
  BlendSettings settings;
  Describe(mixture, settings);
  const auto tilted = [&](int tilt) { return tilt == Mixture::kNoTilt ? nullptr : &tilts_[tilt]; };
  std::vector<Shortlist::Term> terms;
  if (settings.spectral_weight > 0) {
    terms.push_back(
        {static_cast<float>(settings.spectral_weight), &spectral.signals[mixture.spectral].scores});
  }
  if (settings.factor_weight > 0) {
    terms.push_back(
        {static_cast<float>(settings.factor_weight), &factors.signals[mixture.factors].scores});
  }
  if (settings.neighbour_weight > 0) {
    terms.push_back({static_cast<float>(settings.neighbour_weight), &neighbours.scores,
                     tilted(mixture.neighbour_tilt)});
  }
  if (boosts.empty()) return shortlist_.Measure(terms, tilted(mixture.tilt), depth);
  std::vector<float> products = Tilted(reaches_, settings.tilt);
  for (size_t item = 0; item < products.size(); ++item) products[item] *= boosts[item];
  const Shortlist::Scores multipliers = shortlist_.Spread(products);
  return shortlist_.Measure(terms, &multipliers, depth);
}

double Mixer::Merit(const Mixture& mixture) const {
  constexpr double kChargeForDoubling = 0.004;
  constexpr double kChargeForTilt = 0.005;
  constexpr double kNeighboursAsDimensions = 48;
  BlendSettings settings;
  Describe(mixture, settings);
  const size_t dimensions = settings.spectral_rank + settings.factors;
  if (dimensions == 0 || dimensions > most_dimensions_) return -1;
  const double work = 32 + static_cast<double>(dimensions) +
                      (settings.neighbour_weight > 0 ? kNeighboursAsDimensions : 0);
  const double tilts = std::abs(settings.tilt) + std::abs(settings.neighbour_tilt);
  return MeanGain(Measure(mixture)) *
         (1 - kChargeForDoubling * std::log2(work) - kChargeForTilt * tilts);
}

std::vector<Mixture> Mixer::Steps(const Mixture& from) const {
  std::vector<Mixture> steps;
  const auto set = [&](auto member, auto value) { steps.emplace_back(from).*member = value; };
  const auto slide = [&](int Mixture::*member, size_t count) {
    for (const int to : {from.*member - 2, from.*member - 1, from.*member + 1, from.*member + 2}) {
      if (to >= 0 && to < static_cast<int>(count)) set(member, to);
    }
  };
  const auto reweigh = [&](double Mixture::*member) {
    const double weight = from.*member;
    for (const double to :
         weight > 0 ? std::array{0.0, weight / 2, weight * 2} : std::array{0.15, 0.4, 1.0}) {
      set(member, to);
    }
  };
  reweigh(&Mixture::spectral_weight);
  reweigh(&Mixture::neighbour_weight);
  if (!factors.signals.empty()) reweigh(&Mixture::factor_weight);
  if (from.spectral_weight > 0) slide(&Mixture::spectral, spectral.signals.size());
  if (from.factor_weight > 0) slide(&Mixture::factors, factors.signals.size());
  if (from.neighbour_weight > 0) slide(&Mixture::neighbour_tilt, Mixture::kTilts.size());
  slide(&Mixture::tilt, Mixture::kTilts.size());
  return steps;
}

Mixture Mixer::Best() const {
  Mixture best{.spectral_weight = 1};
  double best_merit = Merit(best);
  const auto improve = [&](const std::vector<Mixture>& mixtures) {
    const double before = best_merit;
    for (const Mixture& mixture : mixtures) {
      const double merit = Merit(mixture);
      if (merit > best_merit) {
        best = mixture;
        best_merit = merit;
      }
    }
    return best_merit > before;
  };
  const auto best_step = [&](const SignalLadder& ladder) {
    std::vector<double> gains;
    for (const Signal& signal : ladder.signals) {
      gains.push_back(MeanGain(shortlist_.Measure({{{1, &signal.scores}}}, nullptr, kDepth)));
    }
    return static_cast<int>(std::ranges::max_element(gains) - gains.begin());
  };
  const Mixture start{.spectral = best_step(spectral), .factors = best_step(factors)};
  std::vector<Mixture> starts;
  for (const double neighbour_weight : {0.0, 0.5, 2.0}) {
    for (const double share : {0.0, 0.5, 1.0}) {
      if (share > 0 && factors.signals.empty()) continue;
      Mixture& mixture = starts.emplace_back(start);
      mixture.spectral_weight = 1 - share;
      mixture.factor_weight = share;
      mixture.neighbour_weight = neighbour_weight;
    }
  }
  improve(starts);
  constexpr int kMostSteps = 12;
  for (int step = 0; step < kMostSteps; ++step) {
    if (!improve(Steps(best))) break;
  }
  return best;
}

}  // namespace rankfold::blend
