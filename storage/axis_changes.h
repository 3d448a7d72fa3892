// What one transaction does to the ids, labels and texts of the rows, or of the columns.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/commit.h"
#include "storage/formats/batch.h"
#include "storage/id_table.h"
#include "storage/spill.h"
#include "storage/store_view.h"

namespace rankfold {

// Removes the id, label and text of `number`, and a row's entries. A column's entries stay in their
// rows: rewrite those, or add it to the dead columns.
void EraseId(Commit& commit, Axis axis, Number number, std::string_view id);

struct RecordCounts {
  uint64_t repeats = 0;    // ids given more than once
  uint64_t replaced = 0;   // stored records that changed
  uint64_t unchanged = 0;  // stored records that were given as they are
};

class AxisChanges {
 public:
  AxisChanges(const StoreView& view, Commit& commit, Axis axis);

  // The stored number of `id`, or the next free one.
  Number NumberFor(std::string_view id);
  void NumbersFor(const Strings& ids, std::vector<Number>& numbers);
  bool IsNew(Number number) const { return number >= first_new_; }
  uint64_t new_ids() const { return next_ - first_new_; }
  // Every number that was asked for.
  NumberSet Mentioned() const;

  // Rewind forgets the ids that were first mentioned after the mark. They must have no records.
  size_t Mark() const { return ids_.size(); }
  void Rewind(size_t mark);

  // Changes the fields that `record` gives. With `afresh`, those that were stored are dropped
  // first.
  void Update(const Record& record, bool afresh);
  // Leaves an id with this title alone, and out of the catalogue.
  void Reset(Number number, std::string_view id, std::string title);

  // Calls back, in the order of numbers, for each record whose title or text is new, or for all.
  using TextVisitor = std::function<void(Number, std::string_view title, std::string_view text)>;
  RecordCounts WriteRecords(bool visit_all, const TextVisitor& visit);
  // Then this, for the new ids and the labels that changed.
  void WriteLabels();

 private:
  struct Draft {
    StoredLabel label;
    std::optional<std::pair<uint64_t, size_t>> text;  // its place in the spill
  };
  std::optional<Number> FindStored(std::string_view id);
  void NumberNewIds();

  const StoreView& view_;
  Commit& commit_;
  Axis axis_;
  Number first_new_;
  Number next_;
  IdTable ids_;
  std::vector<Number> numbers_;  // beside ids_
  // Empty until the store's ids are scanned. The table then grows by those that it lacked.
  IdTable stored_ids_;
  std::vector<Number> stored_numbers_;
  std::map<Number, Draft> drafts_;
  Spill texts_;
  RecordCounts counts_;
};

}  // namespace rankfold
