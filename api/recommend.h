// The items that a user or a visitor would like next.
#pragma once

#include <string>

#include "api/answer.h"
#include "api/index.h"
#include "api/profile.h"
#include "engine/base/strings.h"

namespace rankfold {

struct RecommendOptions {
  ProfileOptions profile;
  std::string users;
  std::optional<Strings> user_list;  // for a caller that has them in memory
  bool all = false;
  bool include_seen = false;
  ListOptions list;

  static void Fields(auto& self, auto&& visit) {
    ProfileOptions::Fields(self.profile, visit);
    visit(self.users, {.name = "users",
                       .help = "answer for each user in this file",
                       .value = "FILE",
                       .local = true});
    visit(self.all, {.name = "all", .help = "answer for every user", .local = true});
    visit(self.include_seen,
          {.name = "include_seen", .help = "also list items that are in the history"});
    ListOptions::Fields(self.list, visit);
  }
};

// With no history to go by, gives the popular items.
void Recommend(const Snapshot& snapshot, const RecommendOptions& options, const Context& context,
               const AnswerSink& sink);

}  // namespace rankfold
