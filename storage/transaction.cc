#include "storage/transaction.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "engine/base/error.h"
#include "engine/base/fields.h"
#include "engine/text/analyzer.h"
#include "storage/term_counter.h"

namespace rankfold {
namespace {

// Each makes a table, which every reader opens; and the disk is busy with fewer.
constexpr int kMostShares = 8;

void PackSources(std::span<const RowSource> sources, std::span<const Entry> entries,
                 std::string& packed) {
  size_t begin = 0;
  for (const RowSource& source : sources) {
    PackPart(source.rule, entries.subspan(begin, source.end - begin), packed);
    begin = source.end;
  }
}

}  // namespace

Transaction::Transaction(const StoreView& view, Commit& commit, const std::string& name,
                         TransactionOptions options, const Context& context)
    : view_(view),
      commit_(commit),
      options_(std::move(options)),
      context_(context),
      axes_{AxisChanges(view, commit, Axis::kRows), AxisChanges(view, commit, Axis::kColumns)},
      entries_(commit.folder(), context.threads) {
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
    WriteLabels();
  } else {
    if (options_.replace) options_.kind ? DropOldEntries() : DropOldCatalogue();
    const RecordCounts items = On(Axis::kColumns).WriteRecords(false, nullptr);
    if (!options_.kind) static_cast<RecordCounts&>(counts_) = items;
    WriteEntriesAndLabels();
  }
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

void Transaction::WriteLabels() {
  for (const Axis axis : kAxes) On(axis).WriteLabels();
}

void Transaction::WriteRows(Number first, Number end, RowCombiner& combiner, Commit& commit) const {
  std::string packed;
  const auto write = [&](Number row, std::span<const RowSource> sources,
                         std::vector<Entry>& entries) {
    const std::string key = Key(Area::kEntries, row);
    const bool is_new = axes_[Side(Axis::kRows)].IsNew(row);
    if (!is_new) commit.Touch(Axis::kRows, row);
    packed.clear();
    if (options_.blind) {
      PackSources(sources, entries, packed);
      return commit.Merge(key, packed);
    }
    if (!is_new && !options_.replace && !restated_rows_.Contains(row) &&
        view_.snapshot().Get(key, packed)) {
      PackSources(sources, entries, packed);
      combiner.Combine(packed, entries);
      packed.clear();
    } else {
      combiner.Combine(sources, entries);
    }
    PackPart(Rule::kCombined, entries, packed);
    commit.Put(key, packed);
  };
  entries_.Read(first, end, write);
}

// Each thread takes an equal share of the rows, and compresses it into tables of its own.
void Transaction::WriteEntriesAndLabels() {
  // A few bytes of new entries may bring a long stored row into memory, so those ranges are small.
  const bool reads_rows = !options_.replace && view_.state().next_number[Side(Axis::kRows)] > 0;
  const std::vector<Number> bounds = entries_.Finish(reads_rows ? 16 << 10 : 512 << 10);
  const size_t ranges = bounds.size() - 1;
  const size_t shares = std::clamp<size_t>(ranges / (reads_rows ? 16 : 4), 1,
                                           std::min(context_.threads, kMostShares));
  std::vector<std::unique_ptr<Commit>> parts(shares > 1 ? shares : 0);
  for (size_t i = parts.size(); i-- > 0;) {
    parts[i] = commit_.SplitOff(Key(Area::kEntries, bounds[ranges * i / shares]));
  }
  std::future<void> labels = std::async(parts.empty() ? std::launch::deferred : std::launch::async,
                                        [&] { WriteLabels(); });
  std::vector<Meetings> meetings(shares);
  std::atomic<size_t> done = 0;
  std::atomic<bool> failed = false;
  context_.ParallelFor(shares, 1, [&](size_t share, size_t /*end*/, int thread) {
    RowCombiner combiner;
    try {
      for (size_t i = ranges * share / shares; i < ranges * (share + 1) / shares && !failed; ++i) {
        WriteRows(bounds[i], bounds[i + 1], combiner, parts.empty() ? commit_ : *parts[share]);
        const double fraction = static_cast<double>(++done) / static_cast<double>(ranges);
        if (thread == 0 && ranges > 1) context_.Progress("storing", fraction);
      }
    } catch (...) {
      failed = true;
      throw;
    }
    if (!parts.empty() && !failed) parts[share]->FinishTables();
    meetings[share] = combiner.meetings();
  });
  labels.get();
  for (const std::unique_ptr<Commit>& part : parts) commit_.Join(*part);
  for (const Meetings& some : meetings) {
    counts_.repeats += some.repeats;
    counts_.replaced += some.replaced;
    counts_.added += some.added;
    counts_.older += some.older;
  }
}

}  // namespace rankfold
