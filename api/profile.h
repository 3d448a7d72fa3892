// Whom a recommendation or prediction is for: a stored user, a visitor's tastes, or both.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/base/context.h"
#include "engine/base/fields.h"
#include "engine/model/placement.h"

namespace rankfold {

class Snapshot;

struct ProfileOptions {
  std::optional<std::string> user;
  std::vector<std::string> like;
  std::vector<std::string> dislike;
  std::vector<std::string> rate;
  std::vector<std::string> like_title;
  std::vector<std::string> dislike_title;

  bool HasTastes() const {
    return like.size() + dislike.size() + rate.size() + like_title.size() + dislike_title.size() >
           0;
  }

  static void Fields(auto& self, auto&& visit) {
    visit(self.user, {.name = "user", .help = "start from this user's history", .value = "USER"});
    visit(self.like, {.name = "like", .help = "an item liked, for this query", .value = "ITEM"});
    visit(self.dislike, {.name = "dislike", .help = "an item disliked", .value = "ITEM"});
    visit(self.rate,
          {.name = "rate", .help = "a rating or count, for this query", .value = "ITEM=VALUE"});
    visit(self.like_title,
          {.name = "like_title", .help = "an item liked, by its title", .value = "TEXT"});
    visit(self.dislike_title,
          {.name = "dislike_title", .help = "an item disliked, by its title", .value = "TEXT"});
  }
};

struct Profile {
  std::vector<Cell> history;
  std::vector<std::string> ignored;  // items that are unknown, or that nobody has touched
};

Profile ReadProfile(const Snapshot& snapshot, const ProfileOptions& options,
                    const Context& context);

}  // namespace rankfold
