// What a stretch of commits changed, in the shape of a model: the same type in memory and mapped
// from a file. It holds each row and column as it stood at the end of the stretch, so a layer may
// lie on one whose stretch overlaps its own.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/model/catalog.h"
#include "engine/model/folded.h"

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

struct Layer;
// The oldest first.
using Layers = std::vector<std::shared_ptr<const Layer>>;

struct Layer {
  Renamed row_names;
  Renamed column_names;
  Folded rows;
  Folded columns;

  // One layer that gives the same answers as these.
  static Layer Merge(const Layers& layers, Kind kind, const Context& context);

  const Renamed& names(Axis axis) const { return axis == Axis::kRows ? row_names : column_names; }
  const Folded& folded(Axis axis) const { return axis == Axis::kRows ? rows : columns; }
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
