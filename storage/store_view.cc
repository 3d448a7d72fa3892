#include "storage/store_view.h"

#include <algorithm>

#include "engine/base/error.h"
#include "storage/bytes.h"
#include "storage/database.h"
#include "storage/layout.h"
#include "storage/model_file.h"

namespace rankfold {

StoreView::StoreView(std::unique_ptr<const DatabaseSnapshot> snapshot, const std::string& root,
                     const StoreView* earlier)
    : snapshot_(std::move(snapshot)) {
  std::string bytes;
  if (!snapshot_->Get(Key(Area::kState), bytes)) {
    throw CorruptionError("{} has lost its data: restore the index from a backup",
                          StoreFolder(root));
  }
  state_ = DecodeState(bytes);
  if (model() == nullptr) return;
  const bool same = earlier != nullptr && earlier->model_ && !earlier->model_->is_missing() &&
                    earlier->model()->name == model()->name;
  model_ = same ? earlier->model_ : std::make_shared<ModelHandle>(root, *model());
}

StoreView::StoreView() : snapshot_(std::make_unique<DatabaseSnapshot>()) {}

StoreView::~StoreView() = default;

std::optional<Number> StoreView::Find(Axis axis, std::string_view id) const {
  std::string bytes;
  if (!snapshot_->Get(Key(Ids(axis), id), bytes)) return std::nullopt;
  return ByteReader(bytes).TakeNumber<Number>();
}

std::optional<StoredLabel> StoreView::ReadStoredLabel(Axis axis, Number number) const {
  std::string bytes;
  if (!snapshot_->Get(Key(StoredLabels(axis), number), bytes)) return std::nullopt;
  return DecodeLabel(bytes);
}

std::optional<Label> StoreView::ReadLabel(Axis axis, Number number) const {
  return ReadStoredLabel(axis, number);
}

std::vector<Entry> StoreView::ReadStoredRow(Number row) const {
  std::string packed;
  snapshot_->Get(Key(Area::kEntries, row), packed);
  std::vector<Entry> entries;
  UnpackLiving(packed, entries);
  return entries;
}

std::vector<Entry> StoreView::ReadRow(Number row) const {
  std::vector<Entry> entries = ReadStoredRow(row);
  if (kind() == Kind::kEvents) TotalEvents(entries);
  return entries;
}

std::vector<Entry> StoreView::ReadRowWithDead(Number row) const {
  std::string packed;
  snapshot_->Get(Key(Area::kEntries, row), packed);
  std::vector<Entry> entries;
  RowCombiner().Combine(packed, entries);
  if (kind() == Kind::kEvents) TotalEvents(entries);
  return entries;
}

std::string StoreView::ReadText(Axis axis, Number number) const {
  std::string text;
  snapshot_->Get(Key(Texts(axis), number), text);
  return text;
}

Touched StoreView::TouchedSince(uint64_t since) const {
  Touched touched;
  if (since >= revision()) return touched;
  if (since < state_.log_start) {
    throw StateError("the changes since revision {} are no longer kept", since);
  }
  uint64_t commits = 0;
  snapshot_->Scan(WideKey(Area::kLog, since + 1), WideKey(Area::kLog, revision() + 1),
                  [&](std::string_view /*key*/, std::string_view value) {
                    DecodeTouched(value, touched);
                    ++commits;
                  });
  if (commits != revision() - since) {
    throw CorruptionError(
        "the store has lost some of its commits: restore the index from a backup");
  }
  touched.Sort();
  return touched;
}

std::optional<uint64_t> StoreView::StampOf(uint64_t revision) const {
  std::string record;
  if (!snapshot_->Get(WideKey(Area::kLog, revision), record)) return std::nullopt;
  return Checksum(record);
}

const StoreCounts& StoreView::Counts() const {
  std::call_once(counted_, [&] {
    StoreCounts counts;
    std::vector<uint8_t> used(state_.next_number[Side(Axis::kColumns)]);
    ForEachRow([&](Number /*row*/, std::vector<Entry>& entries) {
      counts.rows += entries.empty() ? 0 : 1;
      for (const Entry& entry : entries) used.at(entry.column) = 1;
      if (kind() == Kind::kEvents) TotalEvents(entries);
      counts.entries += entries.size();
    });
    counts.columns = std::count(used.begin(), used.end(), 1);
    const auto count_ids = [&](Axis axis) {
      uint64_t count = 0;
      snapshot_->Scan(Ids(axis), [&](std::string_view, std::string_view) { ++count; });
      return count;
    };
    if (kind() == Kind::kMatrix) counts.columns = count_ids(Axis::kColumns);
    if (HasUsers(kind())) {
      ForEachLabel(Axis::kColumns, [&](Number /*column*/, const StoredLabel& label) {
        counts.catalogued += label.catalogued ? 1 : 0;
      });
    } else {
      counts.rows = count_ids(Axis::kRows);
    }
    counts_ = counts;
  });
  return counts_;
}

ArrayTable StoreView::MapModel(bool verify_all) const {
  if (!model_) throw StateError("no model yet: run rankfold build");
  return model_->Map(verify_all);
}

const NumberSet& StoreView::dead_columns() const {
  std::call_once(dead_columns_read_,
                 [&] { snapshot_->Get(Key(Area::kDeadColumns), dead_columns_.bits); });
  return dead_columns_;
}

void StoreView::UnpackLiving(std::string_view packed, std::vector<Entry>& entries) const {
  RowCombiner().Combine(packed, entries);
  const NumberSet& dead = dead_columns();
  if (dead.bits.empty()) return;
  std::erase_if(entries, [&](const Entry& entry) { return dead.Contains(entry.column); });
}

void StoreView::ForEachLabel(Axis axis,
                             const std::function<void(Number, StoredLabel&)>& visit) const {
  snapshot_->Scan(StoredLabels(axis), [&](std::string_view key, std::string_view value) {
    StoredLabel label = DecodeLabel(value);
    visit(static_cast<Number>(KeyNumber(key)), label);
  });
}

void StoreView::ForEachRow(const std::function<void(Number, std::vector<Entry>&)>& visit) const {
  std::vector<Entry> entries;
  snapshot_->Scan(Area::kEntries, [&](std::string_view key, std::string_view packed) {
    UnpackLiving(packed, entries);
    visit(static_cast<Number>(KeyNumber(key)), entries);
  });
}

}  // namespace rankfold
