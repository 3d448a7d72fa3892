// The store as it stood at one revision.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/array.h"
#include "engine/base/context.h"
#include "engine/base/kind.h"
#include "engine/model/dataset.h"
#include "storage/row.h"
#include "storage/schema.h"

namespace rankfold {

class DatabaseSnapshot;
class ModelHandle;

struct StoreCounts {
  uint64_t rows = 0;        // users that have entries; all documents; all rows of a matrix
  uint64_t columns = 0;     // items and terms that have entries; all columns of a matrix
  uint64_t entries = 0;     // of Dataset::matrix, where the events of one pair are one entry
  uint64_t catalogued = 0;  // items that were given a title, tags or the like
};

// Immutable, and safe to share between threads. Reads throw CorruptionError on a damaged file.
class StoreView {
 public:
  // `earlier`, if there is one, is a view of the same index whose open model file may be shared.
  StoreView(std::unique_ptr<const DatabaseSnapshot> snapshot, const std::string& root,
            const StoreView* earlier);
  // Of an index that does not exist yet.
  StoreView();
  ~StoreView();

  uint64_t revision() const { return state_.revision; }
  // An index that holds nothing, or only items, reads as ratings until a write settles its kind.
  Kind kind() const { return state_.kind.value_or(Kind::kRatings); }
  // What the terms of a text index were stemmed as.
  const std::string& language() const { return state_.language; }
  const StoreState& state() const { return state_; }

  std::optional<Number> Find(Axis axis, std::string_view id) const;
  // Nothing if the number was deleted.
  std::optional<Label> ReadLabel(Axis axis, Number number) const;
  // The row as Dataset::matrix would hold it, in the order of column numbers. It names no deleted
  // column, and is empty if the row was deleted.
  std::vector<Entry> ReadRow(Number row) const;
  // The same, with the entries in deleted columns that it still stores.
  std::vector<Entry> ReadRowWithDead(Number row) const;
  // A document's text, or an item's description.
  std::string ReadText(Axis axis, Number number) const;

  // Complete for any revision from that of the oldest kept model on; StateError for an older one.
  Touched TouchedSince(uint64_t since) const;
  // Tells a commit from the one of the same revision in a copy that went its own way. Nothing if
  // the log does not have it.
  std::optional<uint64_t> StampOf(uint64_t revision) const;

  // In a team, whose views are all of one revision, each process gets about as many entries.
  Dataset Load(const Context& context) const;
  // The first call on a view reads every row.
  const StoreCounts& Counts() const;

  // The current model; null if there is none.
  const ModelRecord* model() const { return state_.models.empty() ? nullptr : &state_.models[0]; }
  // Maps the current model, even if another process has since removed its file. Blocks are verified
  // as they are first read, or all now. Throws StateError if there is no model.
  ArrayTable MapModel(bool verify_all = false) const;

  const ModelHandle* model_handle() const { return model_.get(); }

  // For writers and exports: the data as it is stored.
  const DatabaseSnapshot& snapshot() const { return *snapshot_; }
  const NumberSet& dead_columns() const;
  std::optional<StoredLabel> ReadStoredLabel(Axis axis, Number number) const;
  // The entries of a packed row that name living columns, with timed events apart.
  void UnpackLiving(std::string_view packed, std::vector<Entry>& entries) const;
  std::vector<Entry> ReadStoredRow(Number row) const;
  // These two go in the order of numbers.
  void ForEachLabel(Axis axis, const std::function<void(Number, StoredLabel&)>& visit) const;
  void ForEachRow(const std::function<void(Number, std::vector<Entry>& living)>& visit) const;

 private:
  std::unique_ptr<const DatabaseSnapshot> snapshot_;
  StoreState state_;
  std::shared_ptr<const ModelHandle> model_;
  mutable std::once_flag dead_columns_read_;
  mutable NumberSet dead_columns_;
  mutable std::once_flag counted_;
  mutable StoreCounts counts_;
};

}  // namespace rankfold
