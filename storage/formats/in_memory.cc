#include "storage/formats/in_memory.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <span>

#include "storage/formats/entry_writer.h"
#include "storage/formats/times.h"

namespace rankfold {
namespace {

constexpr size_t kSlice = 8192;

void SetTexts(const MemoryColumn& column, size_t first, size_t count, Strings& texts) {
  texts.Clear();
  for (size_t i = first; i < first + count; ++i) {
    if (column.numbers.empty()) {
      texts.Add(column.texts[i], /*padded=*/true);
    } else {
      const fmt::format_int digits(column.numbers[i]);
      texts.Add({digits.data(), digits.size()});
    }
  }
}

void SetSlice(const MemoryEntries& entries, size_t first, size_t count, EntryBatch& batch) {
  SetTexts(entries.rows, first, count, batch.rows);
  SetTexts(entries.columns, first, count, batch.columns);
  batch.values.assign(count, 1);
  if (entries.values)
    std::ranges::copy(entries.values->subspan(first, count), batch.values.begin());
  batch.times.resize(entries.times.empty() ? 0 : count);
  if (!entries.times.empty()) std::copy_n(&entries.times[first], count, batch.times.begin());
  batch.declared_rows = first == 0 ? entries.declared_rows : Strings();
  batch.declared_columns = first == 0 ? entries.declared_columns : Strings();
}

void CheckSizes(const MemoryEntries& entries) {
  const size_t size = entries.rows.size();
  if (entries.columns.size() != size || (entries.values && entries.values->size() != size) ||
      (!entries.times.empty() && entries.times.size() != size)) {
    RefuseUnequalColumns();
  }
}

// The hash of the hashes of six whole arrays: the bytes and the ends of the rows' ids, those of the
// columns' ids, the values and the times. Indexes store it, so it may not change.
class EntryHasher {
 public:
  EntryHasher() {
    for (XXH3_state_t& state : states_) XXH3_128bits_reset(&state);
  }

  void Add(const EntryBatch& batch) {
    AddIds(0, batch.rows);
    AddIds(1, batch.columns);
    Update(4, batch.values);
    Update(5, batch.times);
  }

  ContentHash Finish() const {
    std::vector<XXH128_hash_t> parts;
    for (const XXH3_state_t& state : states_) parts.push_back(XXH3_128bits_digest(&state));
    const XXH128_hash_t whole = XXH3_128bits(parts.data(), std::span(parts).size_bytes());
    return {whole.low64, whole.high64};
  }

 private:
  void Update(size_t array, const auto& values) {
    XXH3_128bits_update(&states_[array], values.data(), std::span(values).size_bytes());
  }

  void AddIds(size_t side, const Strings& ids) {
    ends_ = ids.ends();
    for (uint64_t& end : ends_) end += bytes_[side];
    bytes_[side] += ids.bytes().size();
    Update(2 * side, ids.bytes());
    Update(2 * side + 1, ends_);
  }

  std::array<XXH3_state_t, 6> states_ = {};
  std::array<uint64_t, 2> bytes_ = {};
  std::vector<uint64_t> ends_;
};

}  // namespace

FileSummary ReadMemory(const std::string& name, const MemoryEntries& entries,
                       const Context& context, const EntrySink& sink) {
  CheckSizes(entries);
  const size_t size = entries.rows.size();
  EntryHasher hasher;
  PipeBatches(context, sink, [&](const Context& /*within*/, const BatchHandler& hand_over) {
    EntryBatch slice;
    for (size_t first = 0; first == 0 || first < size; first += kSlice) {
      SetSlice(entries, first, std::min(kSlice, size - first), slice);
      Validate(slice);
      hasher.Add(slice);
      hand_over(slice);
    }
  });
  return {.path = name,
          .format = "memory",
          .rows = static_cast<int64_t>(size),
          .content_hash = hasher.Finish()};
}

EntryBatch BatchOf(const MemoryEntries& entries) {
  CheckSizes(entries);
  EntryBatch batch;
  SetSlice(entries, 0, entries.rows.size(), batch);
  Validate(batch);
  return batch;
}

std::vector<Time> ParseTimes(const MemoryColumn& cells, const std::string& format) {
  constexpr size_t kSample = 500;
  Strings slice;
  // Until `visit` returns false.
  const auto for_each_cell = [&](auto&& visit) {
    for (size_t first = 0; first < cells.size(); first += kSlice) {
      SetTexts(cells, first, std::min(kSlice, cells.size() - first), slice);
      for (size_t i = 0; i < slice.size(); ++i) {
        if (!visit(slice[i])) return;
      }
    }
  };
  std::vector<std::string> sample;
  for_each_cell([&](std::string_view cell) {
    if (!cell.empty()) sample.emplace_back(cell);
    return sample.size() < kSample;
  });
  TimeParser parser(format);
  parser.Learn(std::vector<std::string_view>(sample.begin(), sample.end()));
  for_each_cell([&](std::string_view cell) {
    return parser.needs_order() && (parser.LearnOrder(cell), true);
  });
  std::vector<Time> times;
  times.reserve(cells.size());
  try {
    for_each_cell([&](std::string_view cell) { return times.push_back(parser.Parse(cell)), true; });
  } catch (const InputError& error) {
    throw InputError("row {}: {}", times.size(), error.what());
  }
  return times;
}

}  // namespace rankfold
