#include "storage/transaction.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/fields.h"
#include "engine/text/analyzer.h"
#include "storage/term_counter.h"

namespace rankfold {

Transaction::Transaction(const StoreView& view, Commit& commit, const std::string& name,
                         TransactionOptions options, const Context& context)
    : view_(view),
      commit_(commit),
      options_(std::move(options)),
      context_(context),
      axes_{AxisChanges(view, commit, Axis::kRows), AxisChanges(view, commit, Axis::kColumns)},
      entries_(commit.folder()) {
  SettleKind(name);
}

void Transaction::SettleKind(const std::string& name) {
  StoreState& state = commit_.state();
  const bool has_items = !state.kind && state.next_number[Side(Axis::kColumns)] > 0;
  const Kind given = options_.kind.value_or(Kind::kRatings);
  const bool fits = state.kind ? (options_.kind ? given == state.kind : HasUsers(*state.kind))
                               : !has_items || HasUsers(given);
  if (!fits) {
    throw UsageError("{} holds {}, and cannot take {}: use another index", name,
                     state.kind ? NameOf(*state.kind) : "items",
                     options_.kind ? NameOf(given) : "items");
  }
  if (options_.kind) state.kind = given;
  if (options_.kind && options_.replace) state.has_times = false;
  if (given != Kind::kText) return;

  const std::string& language = options_.language;
  if (!language.empty()) Analyzer{language};
  if (state.language.empty()) state.language = language.empty() ? kDefaultLanguage : language;
  if (!language.empty() && language != state.language) {
    throw UsageError("{} stems its words as {}, which is fixed: use a new index for {}", name,
                     state.language, language);
  }
}

void Transaction::BeginSource(bool stamped) {
  const Rule rating = stamped ? Rule::kStampedRating : Rule::kRating;
  const Rule event = stamped ? Rule::kStamped : options_.blind ? Rule::kEvent : Rule::kFileEvent;
  entries_.BeginSource(options_.kind == Kind::kRatings  ? rating
                       : options_.kind == Kind::kEvents ? event
                                                        : Rule::kCell);
  source_has_times_ = source_lacks_times_ = false;
  source_marks_ = {axes_[0].Mark(), axes_[1].Mark()};
}

void Transaction::Add(const EntryBatch& batch) {
  auto& [rows, columns] = numbers_;
  On(Axis::kColumns).NumbersFor(batch.declared_columns, columns);
  On(Axis::kRows).NumbersFor(batch.declared_rows, rows);
  for (const Number row : rows) {
    if (options_.kind != Kind::kMatrix || On(Axis::kRows).IsNew(row)) continue;
    if (!options_.replace && !restated_rows_.Contains(row)) ++counts_.replaced;
    restated_rows_.Insert(row);
    commit_.Delete(Key(Area::kEntries, row));
    commit_.Touch(Axis::kRows, row);
  }
  On(Axis::kRows).NumbersFor(batch.rows, rows);
  On(Axis::kColumns).NumbersFor(batch.columns, columns);
  entries_.Add(rows, columns, batch.values, batch.times);
  const size_t timed =
      batch.times.size() - std::count(batch.times.begin(), batch.times.end(), kNoTime);
  commit_.state().has_times |= timed > 0;
  source_has_times_ |= timed > 0;
  source_lacks_times_ |= timed < batch.size();
}

void Transaction::DropSource() {
  entries_.DropSource();
  for (const Axis axis : kAxes) On(axis).Rewind(source_marks_[Side(axis)]);
}

bool Transaction::RememberFile(std::string_view hash) {
  std::string key = Key(Area::kFiles, hash);
  std::string ignored;
  if (!options_.replace && view_.snapshot().Get(key, ignored)) return false;
  if (source_lacks_times_ && files_.contains(key)) return false;
  (source_lacks_times_ ? files_ : timed_files_).insert(std::move(key));
  has_partly_timed_file_ |= source_lacks_times_ && source_has_times_;
  return true;
}

const std::string& Transaction::ProposeLanguage(const std::string& language) {
  if (options_.language.empty() && view_.language().empty()) {
    const Analyzer known(language);  // or it throws
    commit_.state().language = options_.language = language;
  }
  return commit_.state().language;
}

void Transaction::Update(const Record& record) {
  const bool is_document = options_.kind == Kind::kText;
  On(is_document ? Axis::kRows : Axis::kColumns)
      .Update(record, options_.replace && (is_document || !options_.kind));
}

TransactionCounts Transaction::Finish() {
  if (options_.kind == Kind::kText) {
    WriteDocuments();
  } else {
    if (options_.replace) options_.kind ? DropOldEntries() : DropOldCatalogue();
    const RecordCounts items = On(Axis::kColumns).WriteRecords(false, nullptr);
    if (!options_.kind) static_cast<RecordCounts&>(counts_) = items;
    WriteEntries();
  }
  for (const Axis axis : kAxes) On(axis).WriteLabels();
  // A repeat skips a partly timed file, and the others alone would replace the sums they share.
  if (has_partly_timed_file_) files_.merge(timed_files_);
  for (const std::string& key : files_) commit_.Put(key, {});
  counts_.new_rows = On(Axis::kRows).new_ids();
  counts_.new_columns = On(Axis::kColumns).new_ids();
  return counts_;
}

void Transaction::EraseUnmentioned(Axis axis,
                                   const std::function<bool(Number, const StoredLabel&)>& goes) {
  const NumberSet mentioned = On(axis).Mentioned();
  const bool is_term = options_.kind == Kind::kText && axis == Axis::kColumns;
  view_.ForEachLabel(axis, [&](Number number, const StoredLabel& label) {
    if (mentioned.Contains(number) || !goes(number, label)) return;
    EraseId(commit_, axis, number, label.id);
    if (!is_term) ++counts_.removed;
  });
}

// An item that somebody has rated stays, as a bare id.
void Transaction::DropOldCatalogue() {
  NumberSet used;
  view_.ForEachRow([&](Number /*row*/, const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) used.Insert(entry.column);
  });
  EraseUnmentioned(Axis::kColumns, [&](Number item, const StoredLabel& label) {
    if (label.catalogued && used.Contains(item)) On(Axis::kColumns).Reset(item, label.id, {});
    return label.catalogued && !used.Contains(item);
  });
}

// No row keeps an old entry, so the erased columns need no burying.
void Transaction::DropOldEntries() {
  for (const Area area : {Area::kEntries, Area::kFiles, Area::kDeadColumns}) {
    view_.snapshot().Scan(area, [&](std::string_view key, std::string_view /*value*/) {
      commit_.Delete(std::string(key));
      if (area == Area::kEntries) commit_.Touch(Axis::kRows, static_cast<Number>(KeyNumber(key)));
    });
  }
  for (const Axis axis : kAxes) {
    EraseUnmentioned(axis, [](Number, const StoredLabel& label) { return !label.catalogued; });
  }
}

void Transaction::WriteDocuments() {
  if (options_.replace || options_.is_gone) {
    EraseUnmentioned(Axis::kRows, [&](Number /*row*/, const StoredLabel& label) {
      return options_.replace || options_.is_gone(label.id);
    });
  }
  TermCounter counter(commit_.state().language, On(Axis::kColumns), commit_, context_.threads);
  const auto documents = static_cast<double>(On(Axis::kRows).Mark());
  size_t done = 0;
  static_cast<RecordCounts&>(counts_) =
      On(Axis::kRows)
          .WriteRecords(options_.replace,
                        [&](Number row, std::string_view title, std::string_view text) {
                          if (++done % 1024 == 0)
                            context_.Progress("indexing", static_cast<double>(done) / documents);
                          counter.Add(row, title, text);
                        });
  counter.Finish(options_.replace);
  if (options_.replace) {
    EraseUnmentioned(Axis::kColumns, [](Number, const StoredLabel&) { return true; });
  }
}

void Transaction::WriteEntries() {
  struct Range {
    std::vector<Number> rows;
    Strings packed;
    RowCombiner combiner;
  };
  const auto combine = [&](Number first, Number end, Range& range) {
    std::string packed;
    std::vector<Entry> entries;
    entries_.Read(first, end, [&](Number row, std::string_view parts) {
      range.rows.push_back(row);
      if (options_.blind) return range.packed.Add(parts);
      packed.clear();
      if (!options_.replace && !On(Axis::kRows).IsNew(row) && !restated_rows_.Contains(row)) {
        view_.snapshot().Get(Key(Area::kEntries, row), packed);
      }
      range.combiner.Combine(packed.append(parts), entries);
      packed.clear();
      PackPart(Rule::kCombined, entries, packed);
      range.packed.Add(packed);
    });
  };
  const auto write = [&](const Range& range) {
    for (size_t i = 0; i < range.rows.size(); ++i) {
      const std::string key = Key(Area::kEntries, range.rows[i]);
      options_.blind ? commit_.Merge(key, range.packed[i]) : commit_.Put(key, range.packed[i]);
      if (!On(Axis::kRows).IsNew(range.rows[i])) commit_.Touch(Axis::kRows, range.rows[i]);
    }
    const Meetings& meetings = range.combiner.meetings();
    counts_.repeats += meetings.repeats;
    counts_.replaced += meetings.replaced;
    counts_.added += meetings.added;
    counts_.older += meetings.older;
  };

  // A few bytes of new entries may bring a long stored row into memory, so those ranges are small.
  const bool reads_rows = !options_.replace && view_.state().next_number[Side(Axis::kRows)] > 0;
  const std::vector<Number> bounds = entries_.Finish(reads_rows ? 16 << 10 : 512 << 10);
  // One thread writes each wave of ranges while the others combine the next.
  const size_t count = bounds.size() - 1;
  const size_t wave_size = 4 * static_cast<size_t>(context_.threads);
  std::vector<Range> combined;
  for (size_t first = 0; first < count; first += wave_size) {
    if (first > 0) context_.Progress("storing", static_cast<double>(first) / count);
    std::vector<Range> wave(std::min(wave_size, count - first));
    context_.ParallelFor(wave.size() + 1, 1, [&](size_t task, size_t /*end*/, int /*thread*/) {
      if (task > 0) return combine(bounds[first + task - 1], bounds[first + task], wave[task - 1]);
      for (const Range& range : combined) write(range);
    });
    combined = std::move(wave);
  }
  for (const Range& range : combined) write(range);
}

}  // namespace rankfold
