// A picture of the catalogue: items, documents or rows in the plane, with similar ones close.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/index.h"
#include "engine/base/fields.h"

namespace rankfold {

struct MapOptions {
  int64_t top = 1500;

  static void Fields(auto& self, auto&& visit) {
    visit(self.top, {.name = "top", .help = "how many points at most", .min = 1, .max = 3000});
  }
};

struct MapPoint {
  std::string id;
  std::optional<std::string> title;
  std::optional<std::string> tag;
  float x = 0;
  float y = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.id, {.name = "id"});
    visit(self.title, {.name = "title"});
    visit(self.tag, {.name = "tag", .help = "the first of its tags"});
    visit(self.x, {.name = "x", .help = "from -1 to 1"});
    visit(self.y, {.name = "y", .help = "from -1 to 1"});
  }
};

struct CatalogMap {
  uint64_t total = 0;
  std::vector<MapPoint> points;

  static void Fields(auto& self, auto&& visit) {
    visit(self.total, {.name = "total", .help = "how many are available and placed by the model"});
    visit(self.points, {.name = "points", .help = "those with the most entries, in that order"});
  }
};

CatalogMap MapCatalog(const Snapshot& snapshot, const MapOptions& options);

}  // namespace rankfold
