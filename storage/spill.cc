#include "storage/spill.h"

#include <algorithm>
#include <array>
#include <limits>

#include "storage/bytes.h"

namespace rankfold {
namespace {

constexpr size_t kTailBytes = 1 << 20;
constexpr size_t kEntriesPerRun = 1 << 20;
constexpr size_t kBytesPerMark = 4096;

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
  SpillRun();
  ++source_;
  rule_ = rule;
}

void EntrySorter::DropSource() {
  SpillRun();
  std::erase_if(runs_, [&](const Run& run) { return run.source == source_; });
}

void EntrySorter::Add(std::span<const Number> rows, std::span<const Number> columns,
                      std::span<const double> values, std::span<const Time> times) {
  const size_t start = keys_.size();
  keys_.resize(start + rows.size());
  for (size_t i = 0; i < rows.size(); ++i) keys_[start + i] = SortKey(rows[i], start + i);
  columns_.insert(columns_.end(), columns.begin(), columns.end());
  if (std::any_of(values.begin(), values.end(), [](double value) { return value != 1; })) {
    values_.resize(start, 1);
    values_.insert(values_.end(), values.begin(), values.end());
  }
  if (!times.empty()) {
    times_.resize(start, kNoTime);
    times_.insert(times_.end(), times.begin(), times.end());
  }
  if (keys_.size() >= kEntriesPerRun) SpillRun();
}

void EntrySorter::SpillRun() {
  if (keys_.empty()) return;
  SortKeys(keys_, scratch_);
  Run& run = runs_.emplace_back(Run{source_});
  std::vector<Entry> entries;
  std::string record;  // the row, the size of its part, and the part
  for (size_t begin = 0, end = 0; begin < keys_.size(); begin = end) {
    const Number row = NumberOf(keys_[begin]);
    while (end < keys_.size() && NumberOf(keys_[end]) == row) ++end;
    entries.resize(end - begin);
    for (size_t i = begin; i < end; ++i) {
      const uint32_t at = PositionOf(keys_[i]);
      entries[i - begin] = {columns_[at], at < values_.size() ? values_[at] : 1,
                            at < times_.size() ? times_[at] : kNoTime};
    }
    record.resize(2 * sizeof(uint32_t));
    PackPart(rule_, entries, record);
    const std::array head = {row, static_cast<uint32_t>(record.size() - 2 * sizeof(uint32_t))};
    std::memcpy(record.data(), head.data(), sizeof(head));
    if (run.marks.empty() || spill_.size() - run.marks.back().offset >= kBytesPerMark) {
      run.marks.push_back({row, spill_.size()});
    }
    spill_.Append(record);
  }
  run.end = spill_.size();
  keys_.clear();
  columns_.clear();
  values_.clear();
  times_.clear();
}

std::vector<Number> EntrySorter::Finish(size_t range_bytes) {
  SpillRun();
  std::vector<std::pair<Number, uint64_t>> stretches;  // the first row of each, and its size
  for (const Run& run : runs_) {
    for (size_t i = 0; i < run.marks.size(); ++i) {
      const uint64_t end = i + 1 < run.marks.size() ? run.marks[i + 1].offset : run.end;
      stretches.emplace_back(run.marks[i].row, end - run.marks[i].offset);
    }
  }
  std::sort(stretches.begin(), stretches.end());
  // A range reads up to a stretch too much from each run, so it grows with their number.
  const uint64_t limit = std::max(range_bytes, 4 * kBytesPerMark * runs_.size());
  std::vector<Number> bounds = {0};
  uint64_t bytes = 0;
  for (const auto& [row, size] : stretches) {
    if (bytes >= limit && row > bounds.back()) {
      bounds.push_back(row);
      bytes = 0;
    }
    bytes += size;
  }
  bounds.push_back(std::numeric_limits<Number>::max());
  return bounds;
}

void EntrySorter::Read(Number first, Number end,
                       const std::function<void(Number, std::string_view)>& visit) const {
  struct Part {
    std::string_view bytes;
    int source;
  };
  std::vector<std::string> buffers(runs_.size());
  std::vector<Part> parts;
  std::vector<uint64_t> keys;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const std::vector<Mark>& marks = runs_[i].marks;
    auto from = std::partition_point(marks.begin(), marks.end(),
                                     [&](const Mark& mark) { return mark.row <= first; });
    if (from != marks.begin()) --from;
    const auto to =
        std::partition_point(from, marks.end(), [&](const Mark& mark) { return mark.row < end; });
    const uint64_t stop = to == marks.end() ? runs_[i].end : to->offset;
    spill_.Read(from->offset, stop - from->offset, buffers[i]);
    for (ByteReader reader(buffers[i]); !reader.done();) {
      const auto row = reader.TakeNumber<Number>();
      const std::string_view bytes = reader.TakeString();
      if (row < first || row >= end) continue;
      keys.push_back(SortKey(row - first, parts.size()));
      parts.push_back({bytes, runs_[i].source});
    }
  }
  std::vector<uint64_t> scratch;
  SortKeys(keys, scratch);
  std::string packed;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Part& part = parts[PositionOf(keys[i])];
    const size_t offset = packed.size();
    packed.append(part.bytes);
    if (offset > 0 && parts[PositionOf(keys[i - 1])].source == part.source) {
      ContinueSource(packed, offset);
    }
    if (i + 1 < keys.size() && NumberOf(keys[i + 1]) == NumberOf(keys[i])) continue;
    visit(first + NumberOf(keys[i]), packed);
    packed.clear();
  }
}

}  // namespace rankfold
