#include "api/held_out.h"

#include <algorithm>

#include "api/build.h"
#include "engine/linalg/random.h"
#include "engine/model/fit.h"
#include "storage/formats/entries.h"
#include "storage/memory.h"

namespace rankfold {
namespace {

constexpr double kTestShare = 0.2;

// The latest entries. Those of one moment stay together, so this may mark none.
std::vector<bool> MarkLatest(const Dataset& dataset) {
  std::vector<bool> marked(dataset.matrix.values.size());
  if (dataset.times.empty()) return marked;
  std::vector<Time> times = dataset.times;
  const auto cut = times.begin() +
                   static_cast<ptrdiff_t>((1 - kTestShare) * static_cast<double>(times.size() - 1));
  std::nth_element(times.begin(), cut, times.end());
  for (size_t e = 0; e < marked.size(); ++e) marked[e] = dataset.times[e] > *cut;
  return marked;
}

std::vector<bool> SplitStored(const Dataset& dataset, const EvaluateOptions& options,
                              HeldOut& held) {
  std::vector<bool> marked = MarkLatest(dataset);
  const bool can_use_time = std::find(marked.begin(), marked.end(), true) != marked.end();
  held.split = options.split.value_or(can_use_time ? Split::kTime : Split::kRandom);
  if (held.split == Split::kTime && !can_use_time) {
    throw UsageError("--split time needs entries with differing times: use --split random");
  }
  if (held.split == Split::kRandom) {
    Random random(options.seed);
    std::generate(marked.begin(), marked.end(), [&] { return random.Uniform() < kTestShare; });
  }
  const SparseMatrix<double>& matrix = dataset.matrix;
  for (size_t row = 0; row < matrix.rows(); ++row) {
    std::vector<TestRow> rows;
    for (size_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      if (!marked[e]) continue;
      rows.push_back(
          {std::string(dataset.columns.ids[matrix.indices[e]]), matrix.values[e], kNoTime, true});
    }
    if (!rows.empty()) held.by_user.emplace(dataset.rows.ids[row], std::move(rows));
  }
  return marked;
}

void ReadTestRows(Kind kind, const EvaluateOptions& options, const Context& context,
                  HeldOut& held) {
  const auto add = [&](const EntryBatch& batch) {
    for (size_t i = 0; i < batch.size(); ++i) {
      held.by_user[std::string(batch.rows[i])].push_back(
          {std::string(batch.columns[i]), batch.values[i],
           batch.times.empty() ? kNoTime : batch.times[i]});
    }
  };
  if (options.test_rows != nullptr) return add(*options.test_rows);
  ReadEntries(options.test, kind, options.read, context, add);
}

// Flags the test rows that the index holds, and returns their user and item numbers in order. A
// stored entry that is known to be older than the test row is honest history.
std::vector<std::pair<Number, Number>> FindStored(const StoreView& view, HeldOut& held) {
  std::vector<std::pair<Number, Number>> stored;
  for (auto& [user, rows] : held.by_user) {
    const std::optional<Number> number = view.Find(Axis::kRows, user);
    if (!number) continue;
    const std::vector<Entry> entries = view.ReadRow(*number);
    for (TestRow& row : rows) {
      const std::optional<Number> item = view.Find(Axis::kColumns, row.item);
      if (!item) continue;
      const auto entry = std::ranges::lower_bound(entries, *item, {}, &Entry::column);
      if (entry == entries.end() || entry->column != *item) continue;
      row.stored = entry->time == kNoTime || entry->time >= row.time;
      if (row.stored) stored.emplace_back(*number, *item);
    }
  }
  std::ranges::sort(stored);
  return stored;
}

std::vector<bool> MarkPairs(const Dataset& dataset,
                            const std::vector<std::pair<Number, Number>>& pairs) {
  const SparseMatrix<double>& matrix = dataset.matrix;
  std::vector<bool> marked(matrix.values.size());
  for (size_t row = 0; row < matrix.rows(); ++row) {
    for (size_t e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      marked[e] = std::ranges::binary_search(
          pairs, std::pair(dataset.rows.numbers[row], dataset.columns.numbers[matrix.indices[e]]));
    }
  }
  return marked;
}

// Whether test rows may have been fitted and then deleted: a user was deleted, or a test user's row
// has changed and is no longer than it was.
bool MayHaveSeen(const Snapshot& snapshot, const HeldOut& held) {
  const Array<uint32_t>& counts = snapshot.model().rows.counts;
  const LiveModel& live = snapshot.live();
  const LiveNames& users = live.names(Axis::kRows);
  const PositionSet changed = live.ChangedRows();
  return std::ranges::any_of(changed.members.Read(), [&](Position user) {
    if (user >= counts.size()) return false;
    return !users.Exists(user) || (live.space(Axis::kRows).Count(user) <= counts[user] &&
                                   held.by_user.contains(std::string(users.Id(user))));
  });
}

}  // namespace

std::vector<Cell> HeldOut::Training(const std::string& user,
                                    const std::vector<TestRow>& rows) const {
  const std::optional<Position> position = snapshot->Find(Axis::kRows, user);
  if (!position) return {};
  std::vector<Position> hidden;
  for (const TestRow& row : rows) {
    if (!row.stored) continue;
    if (const auto item = snapshot->Find(Axis::kColumns, row.item)) hidden.push_back(*item);
  }
  std::ranges::sort(hidden);
  std::vector<Cell> history = snapshot->ReadHistory(*position);
  std::erase_if(
      history, [&](const Cell& cell) { return std::ranges::binary_search(hidden, cell.position); });
  return history;
}

HeldOut HoldOut(const Index& index, const EvaluateOptions& options, const Context& context) {
  const std::shared_ptr<const StoreView> view = index.directory().View();
  HeldOut held;
  std::vector<std::pair<Number, Number>> stored;
  if (options.HasTestRows()) {
    ReadTestRows(view->kind(), options, context, held);
    if (view->model() != nullptr) held.snapshot = index.snapshot();
    stored = FindStored(held.snapshot ? held.snapshot->store() : *view, held);
    if (!stored.empty()) {
      context.Notice(
          fmt::format("the index holds {} of the test rows, so a model is fitted "
                      "without them and scored instead",
                      stored.size()));
    } else if (held.snapshot && !MayHaveSeen(*held.snapshot, held)) {
      return held;
    }
  }
  Dataset dataset = view->Load(context);
  dataset = dataset.Without(!options.HasTestRows() ? SplitStored(dataset, options, held)
                                                   : MarkPairs(dataset, stored));
  if (held.by_user.empty() || dataset.matrix.values.empty()) {
    throw StateError("there is too little data to both fit a model and test it");
  }
  const std::optional<Model> current = ReadableModel(*view);
  auto live = std::make_shared<LiveModel>(Fit(dataset, current ? current->options : FitOptions{},
                                              {nullptr, AvailableMemory()}, context));
  held.snapshot = std::make_shared<Snapshot>(view, std::move(live));
  return held;
}

}  // namespace rankfold
