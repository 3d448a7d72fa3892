// What one user has rated or done, as it is stored now. It needs no model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/fields.h"
#include "storage/store_view.h"

namespace rankfold {

struct HistoryOptions {
  std::string user;
  int64_t top = 20;
  int64_t offset = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.user, {.name = "user", .help = "the user's id"});
    visit(self.top, {.name = "top", .help = "how many items", .min = 1, .max = 1000});
    visit(self.offset, {.name = "offset", .help = "items to skip first", .min = 0, .max = 2e9});
  }
};

struct HistoryItem {
  std::string id;
  std::optional<std::string> title;
  double value = 0;
  std::optional<std::string> time;

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, {.name = "id"});
    visit(self.title, {.name = "title"});
    visit(self.value, {.name = "value", .help = "the rating, or the sum of the events"});
    visit(self.time, {.name = "time", .help = "ISO 8601, in UTC"});
  }
};

struct UserHistory {
  std::string user;
  uint64_t total = 0;
  std::vector<HistoryItem> items;

  static void Fields(auto& self, auto&& visit) {
    visit(self.user, {.name = "user"});
    visit(self.total, {.name = "total", .help = "the items in the whole history"});
    visit(self.items, {.name = "items", .help = "the latest first, then the highest value"});
  }
};

// Throws NotFoundError for an unknown user, and UsageError if the index has no users.
UserHistory ReadUserHistory(const StoreView& store, const HistoryOptions& options);

}  // namespace rankfold
