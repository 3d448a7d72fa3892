// What an index holds, and what its model is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api/index.h"
#include "engine/model/model.h"

namespace rankfold {

struct IndexInfo {
  std::optional<Kind> kind;  // none until a write settles it
  uint64_t rows = 0;
  uint64_t columns = 0;
  uint64_t entries = 0;
  std::optional<uint64_t> catalogued;  // items with a title or tags
  std::optional<std::string> language;
  uint64_t revision = 0;
  std::optional<uint64_t> changes;  // rows and columns touched since the model was built
  std::optional<ModelSummary> model;
  std::optional<std::string> damage;  // in place of a model that cannot be read

  static void Fields(auto& self, auto&& visit) {
    visit(self.kind, {.name = "kind"});
    visit(self.rows, {.name = "rows"});
    visit(self.columns, {.name = "columns"});
    visit(self.entries, {.name = "entries"});
    visit(self.catalogued, {.name = "catalogued"});
    visit(self.language, {.name = "language"});
    visit(self.revision, {.name = "revision"});
    visit(self.changes, {.name = "changes"});
    visit(self.model, {.name = "model"});
    visit(self.damage, {.name = "damage"});
  }
};

IndexInfo Info(const Index& index);

}  // namespace rankfold
