#include "storage/row.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "storage/bytes.h"

namespace rankfold {
namespace {

// The first byte of a part is its rule and this flag; the second is its layout.
constexpr uint8_t kContinuesSource = 0x80;
constexpr uint8_t kWideColumns = 1;
constexpr uint8_t kByteValues = 2;
constexpr uint8_t kFloatValues = 4;
constexpr uint8_t kDoubleValues = 6;
constexpr uint8_t kValueBits = 6;
constexpr uint8_t kHasTimes = 8;

uint8_t NarrowestValues(std::span<const Entry> entries) {
  const auto all = [&](auto fits) {
    return std::all_of(entries.begin(), entries.end(),
                       [&](const Entry& entry) { return fits(entry.value); });
  };
  if (all([](double value) {
        return value >= 0 && value <= 255 && value == static_cast<int>(value);
      })) {
    return kByteValues;
  }
  const auto is_float = [](double value) {
    return std::abs(value) <= std::numeric_limits<float>::max() &&
           value == static_cast<float>(value);
  };
  return all(is_float) ? kFloatValues : kDoubleValues;
}

template <class Stored, auto member>
void PackMember(std::span<const Entry> entries, std::string& packed) {
  const size_t start = packed.size();
  packed.resize(start + entries.size() * sizeof(Stored));
  char* out = packed.data() + start;
  for (const Entry& entry : entries) {
    const auto stored = static_cast<Stored>(entry.*member);
    std::memcpy(out, &stored, sizeof(Stored));
    out += sizeof(Stored);
  }
}

template <class Stored, auto member>
void UnpackMember(const char* bytes, size_t first, std::span<Entry> entries) {
  for (size_t i = 0; i < entries.size(); ++i) {
    entries[i].*member = LoadNumber<Stored>(bytes + (first + i) * sizeof(Stored));
  }
}

// Stored values stay finite.
double SaturatedSum(double a, double b) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  return std::clamp(a + b, -kLargest, kLargest);
}

enum class Effect { kReplaces, kAdds, kNone };

Effect EffectOf(Rule rule, bool same_source, const Entry& newer, const Entry& entry) {
  if (rule == Rule::kStampedRating) return Effect::kReplaces;
  if (rule == Rule::kRating) {
    return newer.time == kNoTime || newer.time >= entry.time ? Effect::kReplaces : Effect::kNone;
  }
  const bool adds =
      same_source || rule == Rule::kStamped || (rule != Rule::kCell && newer.time == kNoTime);
  return adds ? Effect::kAdds : Effect::kReplaces;
}

bool KeepsTimesApart(Rule rule) {
  return rule == Rule::kEvent || rule == Rule::kStamped || rule == Rule::kFileEvent;
}

}  // namespace

void PackPart(Rule rule, std::span<const Entry> entries, std::string& packed) {
  Number columns = 0;
  uint64_t time_bits = 0;
  uint64_t value_bits = 0;
  for (const Entry& entry : entries) {
    columns |= entry.column;
    time_bits |= static_cast<uint64_t>(entry.time ^ kNoTime);
    value_bits |= std::bit_cast<uint64_t>(entry.value) ^ std::bit_cast<uint64_t>(1.0);
  }
  const uint8_t layout = (columns > 0xffff ? kWideColumns : 0) | (time_bits != 0 ? kHasTimes : 0);
  const uint8_t values = value_bits == 0 ? 0 : NarrowestValues(entries);
  AppendNumber(packed, rule);
  AppendNumber(packed, static_cast<uint8_t>(layout | values));
  AppendNumber(packed, static_cast<uint32_t>(entries.size()));
  (layout & kWideColumns) != 0 ? PackMember<uint32_t, &Entry::column>(entries, packed)
                               : PackMember<uint16_t, &Entry::column>(entries, packed);
  if (values == kByteValues) PackMember<uint8_t, &Entry::value>(entries, packed);
  if (values == kFloatValues) PackMember<float, &Entry::value>(entries, packed);
  if (values == kDoubleValues) PackMember<double, &Entry::value>(entries, packed);
  if ((layout & kHasTimes) != 0) PackMember<Time, &Entry::time>(entries, packed);
}

PackedPart::PackedPart(ByteReader& reader)
    : layout_(reader.TakeNumber<uint8_t>()), size_(reader.TakeNumber<uint32_t>()) {
  constexpr std::array<size_t, 4> kValueBytes = {0, 1, 4, 8};
  columns_ = reader.Take(size_ * ((layout_ & kWideColumns) != 0 ? 4 : 2)).data();
  values_ = reader.Take(size_ * kValueBytes[(layout_ & kValueBits) / 2]).data();
  times_ = reader.Take(size_ * ((layout_ & kHasTimes) != 0 ? 8 : 0)).data();
}

void PackedPart::Unpack(size_t first, std::span<Entry> entries) const {
  const auto start = [&]<class Stored>(Stored /*type*/) {
    for (size_t i = 0; i < entries.size(); ++i) {
      entries[i] = {LoadNumber<Stored>(columns_ + (first + i) * sizeof(Stored)), 1, kNoTime};
    }
  };
  (layout_ & kWideColumns) != 0 ? start(uint32_t{}) : start(uint16_t{});
  const int values = layout_ & kValueBits;
  if (values == kByteValues) UnpackMember<uint8_t, &Entry::value>(values_, first, entries);
  if (values == kFloatValues) UnpackMember<float, &Entry::value>(values_, first, entries);
  if (values == kDoubleValues) UnpackMember<double, &Entry::value>(values_, first, entries);
  if ((layout_ & kHasTimes) != 0) UnpackMember<Time, &Entry::time>(times_, first, entries);
}

void RowCombiner::Combine(std::string_view packed, std::vector<Entry>& entries) {
  entries.clear();
  sources_.clear();
  for (ByteReader reader(packed); !reader.done();) {
    const auto head = reader.TakeNumber<uint8_t>();
    const PackedPart part(reader);
    entries.resize(entries.size() + part.size());
    part.Unpack(0, std::span(entries).last(part.size()));
    if (static_cast<Rule>(head) == Rule::kCombined && reader.done()) return;
    if ((head & kContinuesSource) == 0 || sources_.empty()) {
      sources_.push_back({.rule = static_cast<Rule>(head & ~kContinuesSource)});
    }
    sources_.back().end = entries.size();
  }
  if (!sources_.empty()) Resolve(entries);
}

void RowCombiner::Combine(std::span<const RowSource> sources, std::vector<Entry>& entries) {
  sources_.assign(sources.begin(), sources.end());
  Resolve(entries);
}

void RowCombiner::Resolve(std::vector<Entry>& entries) {
  const auto falls = [](const Entry& a, const Entry& b) { return a.column >= b.column; };
  if (std::adjacent_find(entries.begin(), entries.end(), falls) != entries.end()) {
    MergeColumns(entries);
  }
  if (sources_.back().rule == Rule::kCell) {
    std::erase_if(entries, [](const Entry& entry) { return entry.value == 0; });
  }
}

void RowCombiner::MergeColumns(std::vector<Entry>& entries) {
  given_ = entries;
  keys_.resize(given_.size());
  for (size_t i = 0; i < keys_.size(); ++i) keys_[i] = SortKey(given_[i].column, i);
  SortKeys(keys_, scratch_);
  Entry* out = entries.data();
  for (size_t begin = 0, end = 0; begin < keys_.size(); begin = end) {
    while (++end < keys_.size() && NumberOf(keys_[end]) == NumberOf(keys_[begin])) {
    }
    if (end - begin == 1) {
      *out++ = given_[PositionOf(keys_[begin])];
    } else {
      out = Fold(std::span(keys_).subspan(begin, end - begin), out);
    }
  }
  entries.resize(out - entries.data());
}

const RowSource& RowCombiner::SourceOf(uint64_t key) const {
  return *std::partition_point(sources_.begin(), sources_.end(), [&](const RowSource& source) {
    return source.end <= PositionOf(key);
  });
}

// Orders the events of one column by time, and keeps of each time and value as many as the file
// with the most has. Neither they nor their order depend on the order of the files.
std::span<uint64_t> RowCombiner::DropOverlap(std::span<uint64_t> keys) {
  const size_t stored = sources_[0].rule == Rule::kCombined ? sources_[0].end : 0;
  const auto event = [&](uint64_t key) {
    const Entry& entry = given_[PositionOf(key)];
    return std::tuple(entry.time, PositionOf(key) >= stored, entry.value);
  };
  std::sort(keys.begin(), keys.end(), [&](uint64_t a, uint64_t b) {
    return std::pair(event(a), a) < std::pair(event(b), b);
  });
  size_t kept = 0;
  size_t most = 0;
  size_t in_file = 0;
  uint64_t previous = keys[0];
  for (const uint64_t key : keys) {
    if (event(key) != event(previous) || given_[PositionOf(key)].time == kNoTime) {
      most = in_file = 0;
    } else if (&SourceOf(key) != &SourceOf(previous)) {
      in_file = 0;
    }
    previous = key;
    if (++in_file <= most) continue;
    most = in_file;
    keys[kept++] = key;
  }
  meetings_.repeats += keys.size() - kept;
  return keys.first(kept);
}

// Writes what the entries of one column come to, and returns the end of that.
Entry* RowCombiner::Fold(std::span<uint64_t> keys, Entry* out) {
  const bool by_time = KeepsTimesApart(sources_.back().rule);
  if (sources_.size() > 1 && sources_[sources_.size() - 2].rule == Rule::kFileEvent) {
    keys = DropOverlap(keys);
  } else if (by_time) {
    std::sort(keys.begin(), keys.end(), [&](uint64_t a, uint64_t b) {
      return std::pair(given_[PositionOf(a)].time, a) < std::pair(given_[PositionOf(b)].time, b);
    });
  }
  const RowSource* last = nullptr;  // to have changed out[-1]
  for (const uint64_t key : keys) {
    const Entry& newer = given_[PositionOf(key)];
    const RowSource& source = SourceOf(key);
    if (last == nullptr || (by_time && newer.time != out[-1].time)) {
      *out++ = newer;
      last = &source;
      continue;
    }
    const bool same_source = &source == last || last->rule == Rule::kFileEvent;
    const bool is_stored = last->rule == Rule::kCombined;
    switch (EffectOf(source.rule, same_source, newer, out[-1])) {
      case Effect::kReplaces:
        ++(is_stored ? meetings_.replaced : meetings_.repeats);
        out[-1] = newer;
        break;
      case Effect::kAdds:
        ++(is_stored ? meetings_.added : meetings_.repeats);
        out[-1].value = SaturatedSum(out[-1].value, newer.value);
        break;
      case Effect::kNone:
        ++(is_stored ? meetings_.older : meetings_.repeats);
        continue;
    }
    last = &source;
  }
  return out;
}

void TotalEvents(std::vector<Entry>& entries) {
  // Most rows need nothing done.
  size_t kept = 0;
  while (kept + 1 < entries.size() && entries[kept].value > 0 &&
         entries[kept].column != entries[kept + 1].column) {
    ++kept;
  }
  for (size_t i = kept; i < entries.size();) {
    Entry total = entries[i];
    while (++i < entries.size() && entries[i].column == total.column) {
      total.value = SaturatedSum(total.value, entries[i].value);
      total.time = entries[i].time;
    }
    if (total.value > 0) entries[kept++] = total;
  }
  entries.resize(kept);
}

// A radix sort from the lowest digit of the number up.
void SortKeys(std::vector<uint64_t>& keys, std::vector<uint64_t>& scratch) {
  const auto rest = std::is_sorted_until(keys.begin(), keys.end());
  if (rest == keys.end()) return;
  if (keys.size() < 24) return std::sort(keys.begin(), keys.end());
  scratch.resize(keys.size());
  if (keys.end() - rest < 24) {  // as in a stored row with a few new entries
    std::sort(rest, keys.end());
    std::merge(keys.begin(), rest, rest, keys.end(), scratch.begin());
    return keys.swap(scratch);
  }
  uint64_t used = 0;
  for (const uint64_t key : keys) used |= key;
  const auto bits = static_cast<int>(std::bit_width(NumberOf(used)));
  constexpr int kWidestDigit = 11;
  const int widest = std::min(kWidestDigit, static_cast<int>(std::bit_width(keys.size())) + 1);
  const int passes = (bits + widest - 1) / widest;
  const int width = (bits + passes - 1) / passes;
  const uint32_t mask = (1U << width) - 1;
  std::array<uint32_t, 1 << kWidestDigit> starts;
  for (int shift = 32; shift < 32 + bits; shift += width) {
    std::fill_n(starts.begin(), mask + 1, 0);
    for (const uint64_t key : keys) ++starts[key >> shift & mask];
    std::exclusive_scan(starts.begin(), starts.begin() + mask + 1, starts.begin(), 0U);
    for (const uint64_t key : keys) scratch[starts[key >> shift & mask]++] = key;
    keys.swap(scratch);
  }
}

}  // namespace rankfold
