// Turns entries and records, which name things by id, into a commit. Ingests and live writes both
// go through here. Memory grows with the number of distinct ids, and not with that of entries.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "storage/axis_changes.h"
#include "storage/commit.h"
#include "storage/formats/batch.h"
#include "storage/spill.h"
#include "storage/store_view.h"

namespace rankfold {

inline constexpr const char* kDefaultLanguage = "english";

struct TransactionOptions {
  // What is written; nothing for items. It must fit the index, and settles the kind of an empty
  // one.
  std::optional<Kind> kind;
  // For text. Empty is the index's own, or English.
  std::string language;
  // All the old data of this sort goes. Ids that come again keep their numbers.
  bool replace = false;
  // Append to rows without reading them: quick for a few entries, but repeats are not counted.
  bool blind = false;
  // Documents to erase, unless this transaction gives them.
  std::function<bool(std::string_view id)> is_gone;
};

struct TransactionCounts : RecordCounts {
  uint64_t added = 0;    // events without times that raised a stored count
  uint64_t older = 0;    // ratings that a stored one outdates
  uint64_t removed = 0;  // ids, terms apart
  uint64_t new_rows = 0;
  uint64_t new_columns = 0;
};

class Transaction {
 public:
  // Throws UsageError if the options do not fit the index, which `name` names.
  Transaction(const StoreView& view, Commit& commit, const std::string& name,
              TransactionOptions options, const Context& context);

  // Starts a file or a request. With `stamped`, its times are the moment of arrival.
  void BeginSource(bool stamped = false);
  // Takes the batch's entries and declared ids, but not its items.
  void Add(const EntryBatch& batch);
  // Forgets all that was added since BeginSource.
  void DropSource();
  // Remembers the current source of events by the hash of its content, if reading it again would
  // change counts. Returns false if it was known.
  bool RememberFile(std::string_view hash);
  // Gives a new text index this language, unless one was chosen. Returns the one that holds.
  const std::string& ProposeLanguage(const std::string& language);

  // A document of a text index, and otherwise an item.
  void Update(const Record& record);

  TransactionCounts Finish();

 private:
  AxisChanges& On(Axis axis) { return axes_[Side(axis)]; }
  void SettleKind(const std::string& name);
  void EraseUnmentioned(Axis axis, const std::function<bool(Number, const StoredLabel&)>& goes);
  void DropOldCatalogue();
  void DropOldEntries();
  void WriteDocuments();
  void WriteLabels();
  void WriteRows(Number first, Number end, RowCombiner& combiner, Commit& commit) const;
  void WriteEntriesAndLabels();

  const StoreView& view_;
  Commit& commit_;
  TransactionOptions options_;
  const Context& context_;
  std::array<AxisChanges, 2> axes_;
  std::array<size_t, 2> source_marks_ = {0, 0};
  std::array<std::vector<Number>, 2> numbers_;
  bool source_has_times_ = false;
  bool source_lacks_times_ = false;
  EntrySorter entries_;
  NumberSet restated_rows_;  // of a matrix: given whole, so that their stored entries go
  std::set<std::string> files_, timed_files_;
  bool has_partly_timed_file_ = false;
  TransactionCounts counts_;
};

}  // namespace rankfold
