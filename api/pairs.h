// Work on many pairs of a user and an item, which folds each user in once.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "api/index.h"
#include "engine/base/strings.h"
#include "engine/model/placement.h"

namespace rankfold {

struct UserPairs {
  std::vector<Cell> history;
  std::span<const size_t> pairs;        // their places among all pairs
  std::vector<std::string_view> items;  // one for each
};

// Calls `visit` on any thread.
void ForEachUser(const Snapshot& snapshot, const Strings& users, const Strings& items,
                 const Context& context, const std::function<void(const UserPairs&)>& visit);

// The score that Recommend gives each user's item; NaN for an item that the model cannot place.
std::vector<double> ScorePairs(const Snapshot& snapshot, const Strings& users, const Strings& items,
                               const Context& context);

}  // namespace rankfold
