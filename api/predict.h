// The rating that a user or a visitor would give an item.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/answer.h"
#include "api/index.h"
#include "api/profile.h"

namespace rankfold {

struct PredictOptions {
  ProfileOptions profile;
  std::optional<std::string> item;
  std::string pairs;

  static void Fields(auto& self, auto&& visit) {
    ProfileOptions::Fields(self.profile, visit);
    visit(self.item, {.name = "item", .help = "the item to predict a rating of", .value = "ITEM"});
    visit(self.pairs, {.name = "pairs",
                       .help = "predict for each user and item in this file",
                       .value = "FILE",
                       .local = true});
  }
};

struct PredictedRating {
  std::string user;  // empty for a visitor
  std::string item;
  double rating = 0;
  std::optional<double> stddev;
  Basis basis = Basis::kModel;
  std::optional<std::vector<std::string>> ignored;

  static void Fields(auto& self, auto&& visit) {
    visit(self.user, {.name = "user"});
    visit(self.item, {.name = "item"});
    visit(self.rating, {.name = "rating"});
    visit(self.stddev, {.name = "stddev"});
    visit(self.basis, {.name = "basis"});
    visit(self.ignored, {.name = "ignored"});
  }
};

// One prediction for each of `items`, with its user left empty. Throws UsageError if the model
// cannot predict.
std::vector<PredictedRating> PredictRatings(const Snapshot& snapshot, History history,
                                            std::span<const std::string_view> items);

// One prediction for each user and the item beside it.
std::vector<PredictedRating> PredictPairs(const Snapshot& snapshot, const Strings& users,
                                          const Strings& items, const Context& context);

// `sink` gets the predictions in the order of their pairs, on the calling thread.
void Predict(const Snapshot& snapshot, const PredictOptions& options, const Context& context,
             const std::function<void(const PredictedRating&)>& sink);

}  // namespace rankfold
