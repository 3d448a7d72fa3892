#include "api/snapshot.h"

#include <algorithm>
#include <utility>

namespace rankfold {
namespace {

// Quicker than asking the store, which alone knows the ids that changed since the fit.
std::optional<Position> FindUnchanged(const LiveNames& names, std::string_view id) {
  const StringArray& ids = names.fitted().ids;
  for (size_t low = 0, high = ids.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    const int order = ids[middle].compare(id);
    if (order == 0) return names.PositionIn(0, middle);
    order < 0 ? low = middle + 1 : high = middle;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Position> Snapshot::Find(Axis axis, std::string_view id) const {
  if (const std::optional<Position> position = FindUnchanged(live_->names(axis), id))
    return position;
  const std::optional<Number> number = store_->Find(axis, id);
  return number ? live_->names(axis).PositionOf(*number) : std::nullopt;
}

std::optional<Position> Snapshot::FindPlaced(std::string_view id) const {
  const std::optional<Position> column = Find(Axis::kColumns, id);
  return column && IsPlaced(Axis::kColumns, *column) ? column : std::nullopt;
}

bool Snapshot::IsPlaced(Axis axis, Position position) const {
  if (kind() == Kind::kMatrix) return true;
  if (live_->space(axis).Count(position) == 0) return false;
  return kind() != Kind::kText || axis == Axis::kRows || IsInSomeDocument(position);
}

// The words of deleted documents must go with them.
bool Snapshot::IsInSomeDocument(Position term) const {
  const Space& documents = live_->space(Axis::kRows);
  if (documents.layers().empty()) return true;
  const std::span<const Position> fitted = model().columns.links.Row(term).indices;
  bool found = fitted.empty() || std::ranges::any_of(fitted, [&](Position document) {
                 return documents.LayerOf(document) == nullptr;
               });
  if (!found)
    documents.ForEachInbound(term, [&](Position /*document*/, float /*count*/) { found = true; });
  return found;
}

std::optional<std::string> Snapshot::TitleOf(Axis axis, Position position) const {
  const std::string_view title = live_->names(axis).Title(position);
  return title.empty() ? std::nullopt : std::optional<std::string>(title);
}

std::vector<Cell> CellsOf(std::span<const Entry> entries, const LiveNames& columns) {
  std::vector<uint64_t> keys(entries.size());
  size_t count = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    const std::optional<Position> position = columns.PositionOf(entries[i].column);
    if (position) keys[count++] = SortKey(*position, i);
  }
  keys.resize(count);
  std::vector<uint64_t> scratch;
  SortKeys(keys, scratch);
  std::vector<Cell> cells(count);
  for (size_t i = 0; i < count; ++i) {
    const Entry& entry = entries[PositionOf(keys[i])];
    cells[i] = {NumberOf(keys[i]), entry.value, entry.time};
  }
  return cells;
}

[[gnu::flatten]] std::vector<Cell> Snapshot::ReadHistory(Position row) const {
  std::vector<Cell> cells = CellsOf(store_->ReadRow(live_->names(Axis::kRows).NumberAt(row)),
                                    live_->names(Axis::kColumns));
  if (kind() == Kind::kMatrix) return cells;
  // A term of this row is in some document.
  const Space& columns = live_->space(Axis::kColumns);
  std::erase_if(cells, [&](const Cell& cell) { return columns.Count(cell.position) == 0; });
  return cells;
}

std::vector<Position> Snapshot::Positions(Axis axis) const {
  const LiveNames& names = live_->names(axis);
  const bool of_terms = kind() == Kind::kText && axis == Axis::kColumns;
  std::vector<Position> positions;
  for (Number number = 0; number < store_->state().next_number[Side(axis)]; ++number) {
    const std::optional<Position> position = names.PositionOf(number);
    if (!position || !names.Exists(*position)) continue;
    if (!of_terms || IsPlaced(axis, *position)) positions.push_back(*position);
  }
  return positions;
}

}  // namespace rankfold
