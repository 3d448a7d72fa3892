#include "engine/query/live_fold.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "engine/model/lexical.h"

namespace rankfold {
namespace {

constexpr size_t kFoldBlock = 64;

std::vector<Cell> PartnersIn(const Space& space, Position position) {
  const Folded* layer = space.LayerOf(position);
  if (layer == nullptr) return {};
  return layer->PartnersAt(layer->covered.SlotOf(position).value_or(0));
}

class LayerMaker {
 public:
  LayerMaker(const LiveModel& live, const Changes& changes, const Context& context)
      : live_(live),
        model_(live.model()),
        changes_(changes),
        context_(context),
        fitted_columns_(model_.columns),
        solves_rows_(model_.summary.top_n || model_.summary.ratings) {}

  std::optional<Layer> Make(size_t most_solves) {
    column_names_ = ReadNames(Axis::kColumns, PositionsOf(Axis::kColumns, changes_.columns));
    std::vector<Position> rows = PositionsOf(Axis::kRows, changes_.rows);
    for (const auto& [column, label] : column_names_) {
      if (WasFitted(column)) continue;
      // A matrix's column of zeros is still a column.
      if (!label || model_.kind == Kind::kMatrix) newer_entries_[column];
      if (label) continue;
      for (const Cell& cell : PartnersIn(live_.space(Axis::kColumns), column)) {
        rows.push_back(cell.position);
      }
    }
    if (!FoldRows(rows, most_solves)) return std::nullopt;
    FoldColumns();
    return std::move(layer_);
  }

 private:
  bool WasFitted(Position column) const { return fitted_columns_.Count(column) > 0; }

  std::vector<Position> PositionsOf(Axis axis, std::span<const Number> numbers) const {
    std::vector<Position> positions;
    for (const Number number : numbers) {
      if (const auto position = live_.names(axis).PositionOf(number))
        positions.push_back(*position);
    }
    return positions;
  }

  std::optional<Label> ReadLabel(Axis axis, Position position) const {
    return changes_.label(axis, live_.names(axis).NumberAt(position));
  }

  std::vector<Cell> ReadHistory(Position row) const {
    return changes_.history(live_.names(Axis::kRows).NumberAt(row));
  }

  // Calls body(position, slot) in the order of numbers, which is that of the store.
  void ForEachStored(Axis axis, const PositionSet& positions, const auto& body) const {
    std::vector<std::pair<Number, uint32_t>> order;
    for (const Position position : positions.members.Read()) {
      order.emplace_back(live_.names(axis).NumberAt(position), order.size());
    }
    std::ranges::sort(order);
    context_.ParallelFor(order.size(), kFoldBlock, [&](size_t begin, size_t end, int /*thread*/) {
      for (size_t i = begin; i < end; ++i)
        body(positions.members[order[i].second], order[i].second);
    });
  }

  std::vector<NamedOne> ReadNames(Axis axis, std::span<const Position> positions) const {
    const PositionSet set = PositionSet::From(positions);
    std::vector<NamedOne> names(set.size());
    ForEachStored(axis, set, [&](Position position, uint32_t slot) {
      names[slot] = {position, ReadLabel(axis, position)};
    });
    return names;
  }

  FoldedOne FoldRow(Position position) const {
    FoldedOne row{position};
    const std::vector<Cell> history = ReadHistory(position);
    std::vector<Cell> fitted;
    fitted.reserve(history.size());
    for (const Cell& cell : history)
      (WasFitted(cell.position) ? fitted : row.partners).push_back(cell);
    Placement& placement = row.placement.emplace(live_.folder().PlaceRow(fitted_columns_, fitted));
    placement.count = history.size();
    if (model_.kind == Kind::kText) placement.inbound = SaturatedCounts(history, model_);
    return row;
  }

  bool FoldRows(std::span<const Position> positions, size_t most_solves) {
    const std::vector<NamedOne> names = ReadNames(Axis::kRows, positions);
    layer_.row_names = Renamed::From(names);
    std::vector<FoldedOne> rows(names.size());
    std::atomic<size_t> solves = 0;
    ForEachStored(Axis::kRows, layer_.row_names.covered, [&](Position position, uint32_t slot) {
      if (solves > most_solves) return;
      rows[slot] = names[slot].label ? FoldRow(position) : FoldedOne{position};
      if (solves_rows_) solves += rows[slot].partners.size();
    });
    if (solves > most_solves) return false;
    for (const FoldedOne& row : rows) {
      for (const Cell& cell : PartnersIn(live_.space(Axis::kRows), row.position)) {
        newer_entries_[cell.position];
      }
      for (const Cell& cell : row.partners) {
        newer_entries_[cell.position].push_back({row.position, cell.value, cell.time});
      }
    }
    layer_.rows = Folded::From(rows, /*recommended=*/false, context_, &model_.rows);
    return true;
  }

  Placement PlaceColumn(std::span<const Cell> holders) const {
    std::vector<std::vector<Cell>> histories(holders.size());
    std::vector<Placement> rows(holders.size());
    std::vector<Contribution> entries;
    for (size_t i = 0; i < holders.size(); ++i) {
      const Position row = holders[i].position;
      const Folded& layer =
          layer_.rows.covered.Contains(row) ? layer_.rows : *live_.space(Axis::kRows).LayerOf(row);
      rows[i] = layer.PlacementAt(layer.placed.SlotOf(row).value_or(0));
      if (solves_rows_) histories[i] = ReadHistory(row);
      std::erase_if(histories[i], [&](const Cell& cell) { return !WasFitted(cell.position); });
      entries.push_back({holders[i].value, holders[i].time, histories[i], &rows[i]});
    }
    Placement placement = live_.folder().PlaceColumn(entries);
    placement.count = entries.size();
    if (live_.predictor() != nullptr) placement.predictor = live_.predictor()->PlaceColumn(entries);
    return placement;
  }

  // `column` comes with its entries in the rows that changed, and gets the others.
  void FoldColumn(FoldedOne& column) const {
    for (const Cell& cell : PartnersIn(live_.space(Axis::kColumns), column.position)) {
      if (!layer_.rows.covered.Contains(cell.position)) column.partners.push_back(cell);
    }
    std::ranges::sort(column.partners, {}, &Cell::position);
    if (!column.partners.empty() ||
        (model_.kind == Kind::kMatrix && ReadLabel(Axis::kColumns, column.position))) {
      column.placement = PlaceColumn(column.partners);
    }
  }

  void FoldColumns() {
    std::vector<FoldedOne> columns;
    for (auto& [position, entries] : newer_entries_) {
      columns.push_back({.position = position, .partners = std::move(entries)});
    }
    const size_t block = solves_rows_ ? 1 : kFoldBlock;
    context_.ParallelFor(columns.size(), block, [&](size_t begin, size_t end, int /*thread*/) {
      for (size_t i = begin; i < end; ++i) FoldColumn(columns[i]);
    });
    layer_.columns = Folded::From(columns, HasUsers(model_.kind), context_);
    if (model_.kind == Kind::kText) NameTermsInUse(columns);
    layer_.column_names = Renamed::From(column_names_);
  }

  // The words of deleted documents must go with them, and come back with any other.
  void NameTermsInUse(std::span<const FoldedOne> terms) {
    std::map<Position, std::optional<Label>> labels;
    for (auto& [term, label] : column_names_) {
      const bool in_use = WasFitted(term) || live_.space(Axis::kColumns).Count(term) > 0 ||
                          layer_.columns.placed.Contains(term);
      labels[term] = in_use ? std::move(label) : std::nullopt;
    }
    for (const FoldedOne& term : terms) {
      if (!term.placement) {
        labels[term.position].reset();
      } else if (!labels.contains(term.position)) {
        labels[term.position] = ReadLabel(Axis::kColumns, term.position);
      }
    }
    column_names_.clear();
    for (auto& [term, label] : labels) column_names_.push_back({term, std::move(label)});
  }

  const LiveModel& live_;
  const Model& model_;
  const Changes& changes_;
  const Context& context_;
  const Space fitted_columns_;
  const bool solves_rows_;  // from their histories, to place a column
  std::vector<NamedOne> column_names_;
  // Each column that must be placed anew, with its entries in the rows that changed.
  std::map<Position, std::vector<Cell>> newer_entries_;
  Layer layer_;
};

}  // namespace

std::optional<Layer> FoldChanges(const LiveModel& live, const Changes& changes,
                                 const Context& context, size_t most_solves) {
  return LayerMaker(live, changes, context).Make(most_solves);
}

}  // namespace rankfold
