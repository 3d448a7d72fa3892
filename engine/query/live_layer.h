// What a stretch of commits changed, in the shape of a model: the same type in memory and mapped
// from a file. It holds each row and column as it stood at the end of the stretch, so a layer may
// lie on one whose stretch overlaps its own.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "engine/model/folded.h"
#include "engine/model/model.h"

namespace rankfold {

struct NamedOne {
  Position position = 0;
  std::optional<Label> label;  // none if it was deleted
};

struct Renamed {
  PositionSet covered;
  Catalog names;  // by the slots of `covered`; what was deleted has an empty id

  // `ones` rise by position.
  static Renamed From(std::span<const NamedOne> ones);
  // The inverse of From, but for the case of tags.
  std::vector<NamedOne> Unpack() const;

  static void Fields(auto& self, auto&& visit) {
    visit(self.covered, {.name = "covered"});
    visit(self.names, {.name = "names"});
  }
};

class ContentIndex;
// Made on first use.
struct LazyContent {
  std::once_flag made;
  std::shared_ptr<const ContentIndex> index;
};

struct Layer;
// The oldest first.
using Layers = std::vector<std::shared_ptr<const Layer>>;

struct Layer {
  Renamed row_names;
  Renamed column_names;
  Folded rows;
  Folded columns;
  std::shared_ptr<LazyContent> content = std::make_shared<LazyContent>();  // of `column_names`

  // One layer that gives the same answers as those of `model` from `first` on.
  static Layer Merge(const Model& model, const Layers& layers, size_t first,
                     const Context& context);

  const Renamed& names(Axis axis) const { return axis == Axis::kRows ? row_names : column_names; }
  // A measure of what it costs to copy.
  size_t size() const;
  // Whether it deletes something whose id `older` holds.
  bool DeletesFrom(const Layer& older) const;

  ArrayTable ToTable() const;
  static Layer FromTable(const ArrayTable& table);

  static void Fields(auto& self, auto&& visit) {
    visit(self.row_names, {.name = "row_names"});
    visit(self.column_names, {.name = "column_names"});
    visit(self.rows, {.name = "rows"});
    visit(self.columns, {.name = "columns"});
  }
};

}  // namespace rankfold
