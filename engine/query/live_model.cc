#include "engine/query/live_model.h"

#include <algorithm>
#include <map>
#include <utility>

namespace rankfold {

// What all revisions of one model share. Every patch lives no longer than this.
struct LiveModel::Fitted {
  explicit Fitted(Model fitted) : model(std::move(fitted)) {}

  std::vector<Cell> OnFittedColumns(History history) const {
    std::vector<Cell> cells;
    std::ranges::copy_if(history, std::back_inserter(cells),
                         [&](const Cell& cell) { return columns.Count(cell.position) > 0; });
    return cells;
  }

  Placement PlaceRow(const Patch& row) const {
    Placement placement = folder->PlaceRow(columns, OnFittedColumns(row.history));
    placement.count = row.history.size();
    return placement;
  }

  Placement PlaceColumn(Position position, const Patch& column) const {
    std::vector<std::vector<Cell>> histories;
    std::vector<Contribution> entries;
    histories.reserve(column.holders.size());
    for (const auto& [row_position, row] : column.holders) {
      const Cell& cell = *FindCell(row->history, position);
      histories.push_back(OnFittedColumns(row->history));
      entries.push_back({cell.value, cell.time, histories.back(), &row->placement()});
    }
    Placement placement = folder->PlaceColumn(entries);
    placement.count = entries.size();
    if (predictor) placement.predictor = predictor->PlaceColumn(entries);
    return placement;
  }

  Model model;
  Space columns{model.columns};
  std::unique_ptr<Folder> folder = MakeFolder(model);
  std::unique_ptr<Predictor> predictor = MakePredictor(model);
  mutable std::once_flag indexed;
  mutable std::optional<ContentIndex> content;
};

const Cell* FindCell(History history, Position position) {
  const auto found = std::ranges::lower_bound(history, position, {}, &Cell::position);
  return found != history.end() && found->position == position ? &*found : nullptr;
}

LiveModel::LiveModel(Model model)
    : fitted_(std::make_shared<const Fitted>(std::move(model))),
      rows_(fitted_->model.row_names),
      columns_(fitted_->model.column_names) {}

LiveModel::LiveModel(const LiveModel& earlier, std::vector<Change> rows,
                     std::vector<Change> columns)
    : fitted_(earlier.fitted_), rows_(earlier.rows_), columns_(earlier.columns_) {
  const Fitted* fitted = fitted_.get();
  // For each column that was not fitted, the changed rows that hold it now or did before.
  std::map<Position, std::vector<Position>> affected;
  for (Change& change : rows) {
    const std::optional<Position> position = rows_.PositionOf(change.number);
    if (!position) continue;
    auto patch = std::make_shared<Patch>();
    patch->label = std::move(change.label);
    patch->history = std::move(change.history);
    if (patch->label) patch->place = [fitted](const Patch& row) { return fitted->PlaceRow(row); };
    for (const Patch* version : {rows_.PatchAt(*position).get(), &std::as_const(*patch)}) {
      if (version == nullptr) continue;
      for (const Cell& cell : version->history) {
        if (!WasFitted(cell.position)) affected[cell.position].push_back(*position);
      }
    }
    rows_.SetPatch(*position, std::move(patch));
  }
  for (Change& change : columns) {
    const std::optional<Position> position = columns_.PositionOf(change.number);
    if (!position) continue;
    auto rows_to_check = affected.extract(*position);
    PatchColumn(*position, std::move(change.label),
                rows_to_check ? std::move(rows_to_check.mapped()) : std::vector<Position>());
  }
  for (auto& [position, rows_to_check] : affected) {
    const auto& patch = columns_.PatchAt(position);
    PatchColumn(position, patch ? patch->label : model().column_names.LabelAt(position),
                std::move(rows_to_check));
  }
}

LiveModel::~LiveModel() = default;

const Model& LiveModel::model() const { return fitted_->model; }
const Folder& LiveModel::folder() const { return *fitted_->folder; }
const Predictor* LiveModel::predictor() const { return fitted_->predictor.get(); }
bool LiveModel::WasFitted(Position column) const { return fitted_->columns.Count(column) > 0; }

const ContentIndex& LiveModel::content() const {
  std::call_once(fitted_->indexed, [&] { fitted_->content.emplace(model().column_names); });
  return *fitted_->content;
}

void LiveModel::PatchColumn(Position position, std::optional<Label> label,
                            std::vector<Position> rows_to_check) {
  auto patch = std::make_shared<Patch>();
  patch->label = std::move(label);
  if (patch->label && !WasFitted(position)) {
    if (const auto& before = columns_.PatchAt(position)) {
      for (const auto& [row, unused] : before->holders) rows_to_check.push_back(row);
    }
    std::ranges::sort(rows_to_check);
    rows_to_check.erase(std::unique(rows_to_check.begin(), rows_to_check.end()),
                        rows_to_check.end());
    for (const Position row : rows_to_check) {
      const auto& holder = rows_.PatchAt(row);
      if (FindCell(holder->history, position) != nullptr) patch->holders.emplace_back(row, holder);
    }
    // A matrix's column of zeros is still a column.
    if (!patch->holders.empty() || model().kind == Kind::kMatrix) {
      patch->place = [fitted = fitted_.get(), position](const Patch& column) {
        return fitted->PlaceColumn(position, column);
      };
    }
  }
  columns_.SetPatch(position, std::move(patch));
}

const Space& LiveModel::space(Axis axis) const {
  const size_t side = axis == Axis::kRows ? 0 : 1;
  std::call_once(folded_[side], [&] {
    std::vector<Space::Folded> folded;
    names(axis).ForEachPatch([&](Position position, const Patch& patch) {
      if (patch.place) folded.emplace_back(position, &patch.placement());
    });
    spaces_[side].emplace(axis == Axis::kRows ? model().rows : model().columns, names(axis).size(),
                          std::move(folded));
  });
  return *spaces_[side];
}

}  // namespace rankfold
