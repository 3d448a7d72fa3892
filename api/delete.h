// Takes users, items, documents or one user's entries for an item out of every answer at once.
// Their bytes leave the files with Purge.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/index.h"
#include "engine/base/context.h"
#include "engine/base/fields.h"

namespace rankfold {

struct DeleteOptions {
  std::vector<std::string> user;
  std::vector<std::string> item;
  std::vector<std::string> doc;
  std::vector<std::string> row;

  static void Fields(auto& self, auto&& visit) {
    visit(self.user, {.name = "user",
                      .help = "a user to delete; with --item, only their entries for that item",
                      .value = "ID"});
    visit(self.item, {.name = "item", .help = "an item to delete", .value = "ID"});
    visit(self.doc, {.name = "doc", .help = "a document to delete", .value = "ID"});
    visit(self.row, {.name = "row", .help = "a row of a matrix to delete", .value = "ID"});
  }
};

struct DeleteResult {
  int64_t deleted = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.deleted, {.name = "deleted", .help = "how many ids or pairs were deleted"});
  }
};

// Throws NotFoundError, and deletes nothing, if any id or pair is unknown.
DeleteResult Delete(Index& index, const DeleteOptions& options, const Context& context = {});

}  // namespace rankfold
