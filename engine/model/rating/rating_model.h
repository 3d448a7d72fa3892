// What predicts ratings under --method best, beside each item's Placement::predictor, which holds
// its belief (belief.h) and then its row of Di^-1/2 V (features.h) in kFeatures floats.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/base/fields.h"

namespace rankfold {

// What was fitted; shown by `build` and `info`.
struct RatingSummary {
  int64_t factors = 0;
  int64_t sweeps = 0;
  double noise = 0;  // the standard deviation that the model leaves unexplained, on the scale

  static void Fields(auto& self, auto&& visit) {
    visit(self.factors, {.name = "factors"});
    visit(self.sweeps, {.name = "sweeps"});
    visit(self.noise, {.name = "noise"});
  }
};

// The Gaussian that a user's vector, or an item's, is drawn from. Matrices are row-major.
struct RatingPrior {
  std::vector<float> coefficients;  // features x width; the mean is features . coefficients
  std::vector<float> precision;     // width x width
  // A row with fewer ratings than this gets the features that it would have with as many more
  // average partners. Otherwise the regression would be read far outside what it was fitted to.
  uint64_t fewest = 1;
  std::vector<float> average_partner;

  static void Fields(auto& self, auto&& visit) {
    visit(self.coefficients, {.name = "coefficients"});
    visit(self.precision, {.name = "precision"});
    visit(self.fewest, {.name = "fewest"});
    visit(self.average_partner, {.name = "average_partner"});
  }
};

struct RatingModel {
  // The model sees (rating - mean) / deviation.
  double mean = 0;
  double deviation = 1;
  uint64_t width = 0;  // of a vector: the factors and two more
  float noise = 1;     // the variance of a standardised rating whose user and item have weight 1
  RatingPrior users;
  RatingPrior items;

  // Halving first keeps the difference finite.
  float Standardize(double rating) const {
    return static_cast<float>((rating / 2 - mean / 2) / deviation * 2);
  }

  static void Fields(auto& self, auto&& visit) {
    visit(self.mean, {.name = "mean"});
    visit(self.deviation, {.name = "deviation"});
    visit(self.width, {.name = "width"});
    visit(self.noise, {.name = "noise"});
    visit(self.users, {.name = "users"});
    visit(self.items, {.name = "items"});
  }
};

}  // namespace rankfold
