#include "engine/query/live_layer.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/model/array_table.h"

namespace rankfold {
namespace {

// The newest of each position, rising.
template <class Part>
auto NewestOf(std::span<const Layers::value_type> layers, Part Layer::*part,
              const Context& context) {
  decltype(Part().Unpack()) newer;
  for (size_t i = layers.size(); i-- > 0;) {
    context.CheckCancelled();
    auto older = ((*layers[i]).*part).Unpack();
    decltype(newer) both;
    both.reserve(newer.size() + older.size());
    std::set_union(std::move_iterator(newer.begin()), std::move_iterator(newer.end()),
                   std::move_iterator(older.begin()), std::move_iterator(older.end()),
                   std::back_inserter(both), [](const auto& left, const auto& right) {
                     return left.position < right.position;
                   });
    newer = std::move(both);
  }
  return newer;
}

}  // namespace

Renamed Renamed::From(std::span<const NamedOne> ones) {
  if (ones.empty()) return {};
  const Label deleted{.available = false};
  std::vector<Position> positions;
  Labels labels;
  for (const NamedOne& one : ones) {
    labels.Add(positions.size(), one.label ? *one.label : deleted);
    positions.push_back(one.position);
  }
  Renamed renamed{PositionSet::From(positions), Catalog::From(labels)};
  renamed.names.numbers = {};
  renamed.names.positions = {};
  return renamed;
}

std::vector<NamedOne> Renamed::Unpack() const {
  std::vector<NamedOne> ones(covered.size());
  for (size_t slot = 0; slot < ones.size(); ++slot) {
    ones[slot].position = covered.members[slot];
    if (!names.ids[slot].empty()) ones[slot].label = names.LabelAt(slot);
  }
  return ones;
}

Layer Layer::Merge(const Model& model, const Layers& layers, size_t first, const Context& context) {
  const auto newest = [&](auto part) {
    return NewestOf(std::span(layers).subspan(first), part, context);
  };
  Layer merged;
  merged.row_names = Renamed::From(newest(&Layer::row_names));
  merged.column_names = Renamed::From(newest(&Layer::column_names));
  merged.rows = Folded::From(newest(&Layer::rows), /*recommended=*/false, context, &model.rows);
  merged.columns = Folded::From(newest(&Layer::columns), HasUsers(model.kind), context);
  return merged;
}

size_t Layer::size() const {
  return rows.covered.size() + std::max(columns.covered.size(), column_names.covered.size());
}

bool Layer::DeletesFrom(const Layer& older) const {
  for (const Axis axis : {Axis::kRows, Axis::kColumns}) {
    const Renamed& own = names(axis);
    for (size_t slot = 0; slot < own.covered.size(); ++slot) {
      if (!own.names.ids[slot].empty()) continue;
      const auto there = older.names(axis).covered.SlotOf(own.covered.members[slot]);
      if (there && !older.names(axis).names.ids[*there].empty()) return true;
    }
  }
  return false;
}

ArrayTable Layer::ToTable() const { return TableOf(*this); }

Layer Layer::FromTable(const ArrayTable& table) { return OutOfTable<Layer>(table); }

}  // namespace rankfold
