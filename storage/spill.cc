#include "storage/spill.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "storage/bytes.h"

namespace rankfold {
namespace {

constexpr size_t kTailBytes = 1 << 20;
constexpr size_t kEntriesPerRun = 1 << 20;
constexpr size_t kEntriesPerBlock = 512;
constexpr size_t kLead = 48;  // of prefetches, in entries

// A block is a list of these, and then all its entries as one part.
struct RowEnd {
  Number row;
  uint32_t end;  // among the entries
};

void AppendRowEnds(std::span<const uint64_t> keys, std::string& block) {
  std::array<RowEnd, kEntriesPerBlock> ends;
  size_t last = 0;
  Number previous = NumberOf(keys[0]);
  for (uint32_t i = 0; i < keys.size(); ++i) {
    const Number row = NumberOf(keys[i]);
    last += row != std::exchange(previous, row) ? 1 : 0;
    ends[last] = {row, i + 1};
  }
  AppendString(block, {reinterpret_cast<const char*>(ends.data()), (last + 1) * sizeof(RowEnd)});
}

}  // namespace

void Spill::Append(std::string_view bytes) {
  tail_.append(bytes);
  if (tail_.size() < kTailBytes) return;
  if (!file_) file_ = File::Temporary(folder_);
  file_->Write(written_, tail_);
  written_ += tail_.size();
  tail_.clear();
}

void Spill::Read(uint64_t offset, size_t size, std::string& out) const {
  const size_t in_file = offset < written_ ? std::min<uint64_t>(size, written_ - offset) : 0;
  if (file_ && in_file > 0) file_->Read(offset, in_file, out);
  if (in_file < size) out.append(tail_, offset + in_file - written_, size - in_file);
}

void EntrySorter::BeginSource(Rule rule) {
  SpillAll();
  ++source_;
  rule_ = rule;
}

void EntrySorter::DropSource() {
  SpillAll();
  std::erase_if(runs_, [&](const Run& run) { return run.source == source_; });
}

void EntrySorter::Add(std::span<const Number> rows, std::span<const Number> columns,
                      std::span<const double> values, std::span<const Time> times) {
  Unsorted& run = gathering_;
  const size_t start = run.keys.size();
  run.keys.resize(start + rows.size());
  for (size_t i = 0; i < rows.size(); ++i) run.keys[start + i] = SortKey(rows[i], start + i);
  run.columns.insert(run.columns.end(), columns.begin(), columns.end());
  if (std::any_of(values.begin(), values.end(), [](double value) { return value != 1; })) {
    run.values.resize(start, 1);
    run.values.insert(run.values.end(), values.begin(), values.end());
  }
  if (!times.empty()) {
    run.times.resize(start, kNoTime);
    run.times.insert(run.times.end(), times.begin(), times.end());
  }
  if (run.keys.size() < kEntriesPerRun) return;
  if (threads_ == 1) return SpillRun(run);
  if (spilled_.valid()) spilled_.get();
  std::swap(gathering_, spilling_);
  spilled_ = std::async(std::launch::async, [this] { SpillRun(spilling_); });
}

void EntrySorter::SpillAll() {
  if (spilled_.valid()) spilled_.get();
  SpillRun(gathering_);
}

void EntrySorter::SpillRun(Unsorted& entries) {
  auto& [keys, columns, values, times] = entries;
  if (keys.empty()) return;
  SortKeys(keys, scratch_);
  Run& run = runs_.emplace_back(Run{source_, rule_});
  std::vector<Entry> sorted;
  std::string block;
  for (size_t first = 0; first < keys.size(); first += kEntriesPerBlock) {
    sorted.resize(std::min(kEntriesPerBlock, keys.size() - first));
    for (size_t i = 0; i < sorted.size(); ++i) {
      const uint32_t soon = PositionOf(keys[std::min(first + i + kLead, keys.size() - 1)]);
      __builtin_prefetch(&columns[soon]);
      if (soon < values.size()) __builtin_prefetch(&values[soon]);
      if (soon < times.size()) __builtin_prefetch(&times[soon]);
      const uint32_t at = PositionOf(keys[first + i]);
      sorted[i] = {columns[at], at < values.size() ? values[at] : 1,
                   at < times.size() ? times[at] : kNoTime};
    }
    block.clear();
    AppendRowEnds(std::span(keys).subspan(first, sorted.size()), block);
    PackPart(rule_, sorted, block);
    run.blocks.push_back({NumberOf(keys[first]), spill_.size()});
    spill_.Append(block);
  }
  run.end = spill_.size();
  keys.clear();
  columns.clear();
  values.clear();
  times.clear();
}

std::vector<Number> EntrySorter::Finish(size_t range_bytes) {
  SpillAll();
  std::vector<std::pair<Number, uint64_t>> blocks;  // the first row of each, and its size
  for (const Run& run : runs_) {
    for (size_t i = 0; i < run.blocks.size(); ++i) {
      const uint64_t end = i + 1 < run.blocks.size() ? run.blocks[i + 1].offset : run.end;
      blocks.emplace_back(run.blocks[i].first_row, end - run.blocks[i].offset);
    }
  }
  std::sort(blocks.begin(), blocks.end());
  std::vector<Number> bounds = {0};
  uint64_t bytes = 0;
  size_t count = 0;
  for (const auto& [row, size] : blocks) {
    // A range reads up to a block too much from each run, so it grows with their number.
    if (bytes >= range_bytes && count >= 4 * runs_.size() && row > bounds.back()) {
      bounds.push_back(row);
      bytes = count = 0;
    }
    bytes += size;
    ++count;
  }
  bounds.push_back(std::numeric_limits<Number>::max());
  return bounds;
}

// Those that may hold a row from `first` up to `end`.
std::string EntrySorter::ReadBlocks(const Run& run, Number first, Number end) const {
  const auto starting_from = [&](Number row) {
    return std::partition_point(run.blocks.begin(), run.blocks.end(),
                                [&](const Block& block) { return block.first_row < row; });
  };
  auto from = starting_from(first);
  if (from != run.blocks.begin()) --from;
  const auto to = starting_from(end);
  std::string bytes;
  spill_.Read(from->offset, (to == run.blocks.end() ? run.end : to->offset) - from->offset, bytes);
  return bytes;
}

void EntrySorter::Read(Number first, Number end, const RowVisitor& visit) const {
  // The entries of one row in one block.
  struct Piece {
    uint32_t part;
    uint16_t begin, end;
  };
  std::vector<std::string> buffers(runs_.size());
  std::vector<std::pair<PackedPart, const Run*>> parts;
  std::vector<Piece> pieces;
  std::vector<uint64_t> keys;
  for (size_t i = 0; i < runs_.size(); ++i) {
    buffers[i] = ReadBlocks(runs_[i], first, end);
    for (ByteReader reader(buffers[i]); !reader.done();) {
      uint16_t begin = 0;
      for (ByteReader ends(reader.TakeString()); !ends.done();) {
        const auto next = ends.TakeNumber<RowEnd>();
        const Piece piece = {static_cast<uint32_t>(parts.size()), begin,
                             static_cast<uint16_t>(next.end)};
        begin = piece.end;
        if (next.row < first || next.row >= end) continue;
        keys.push_back(SortKey(next.row - first, pieces.size()));
        pieces.push_back(piece);
      }
      reader.TakeNumber<Rule>();
      parts.emplace_back(PackedPart(reader), &runs_[i]);
    }
  }
  std::vector<uint64_t> scratch;
  SortKeys(keys, scratch);
  std::vector<RowSource> sources;
  std::vector<Entry> entries;
  int source = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Piece& piece = pieces[PositionOf(keys[i])];
    const auto& [part, run] = parts[piece.part];
    if (std::exchange(source, run->source) != run->source || sources.empty()) {
      sources.push_back({run->rule, sources.empty() ? 0 : sources.back().end});
    }
    const size_t count = piece.end - piece.begin;
    size_t& size = sources.back().end;
    if (size + count > entries.size()) entries.resize(size + count + 64);
    part.Unpack(piece.begin, std::span(entries).subspan(size, count));
    size += count;
    if (i + 1 < keys.size() && NumberOf(keys[i + 1]) == NumberOf(keys[i])) continue;
    entries.resize(size);
    visit(first + NumberOf(keys[i]), sources, entries);
    sources.clear();
  }
}

}  // namespace rankfold
