// The names of a model's rows or columns, by position.
#pragma once

#include <limits>
#include <string_view>

#include "engine/model/arrays.h"
#include "engine/model/dataset.h"
#include "engine/model/placement.h"

namespace rankfold {

struct Catalog {
  static constexpr Position kGone = std::numeric_limits<Position>::max();

  StringArray ids;  // in byte order
  StringArray titles;
  StringArray title_keys;  // TitleKey of each title
  Array<uint8_t> available;
  Array<Number> numbers;
  Array<Position> positions;  // by number; kGone for one that was deleted
  StringArray tags;           // the distinct tags, case-folded, in byte order
  SparseArray tagged;         // the positions that have each tag
  SparseArray tags_of;        // the tags that each position has

  static Catalog From(const Labels& labels);

  size_t size() const { return ids.size(); }
  // Its tags are case-folded.
  Label LabelAt(Position position) const;
  std::span<const Position> WithTag(std::string_view folded_tag) const;

  static void Fields(auto& self, auto&& visit) {
    visit(self.ids, {.name = "ids"});
    visit(self.titles, {.name = "titles"});
    visit(self.title_keys, {.name = "title_keys"});
    visit(self.available, {.name = "available"});
    visit(self.numbers, {.name = "numbers"});
    visit(self.positions, {.name = "positions"});
    visit(self.tags, {.name = "tags"});
    visit(self.tagged, {.name = "tagged"});
    visit(self.tags_of, {.name = "tags_of"});
  }
};

}  // namespace rankfold
