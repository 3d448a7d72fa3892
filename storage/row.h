// A row as it is stored, and the one function that combines old entries with new.
//
// A packed row is one or more parts, oldest first. Each has entries in any order, and a rule for
// what they do to the entries before them. So a write appends a part, and never reads the row.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/kind.h"

namespace rankfold {

class ByteReader;

struct Entry {
  Number column = 0;
  double value = 0;
  Time time = kNoTime;

  bool operator==(const Entry&) const = default;
};

// What an entry does to an earlier one of its column. The numbers are stored.
enum class Rule : uint8_t {
  kCombined = 0,  // nothing: the part is the result of Combine, and comes first
  kRating = 1,    // replaces it, unless both have times and this is older
  kEvent = 2,     // at the same time, replaces one from another source; without times, adds
  kStamped = 3,   // at the same time, adds: the times are ours, and tell no retry from a repeat
  kCell = 4,      // adds to one from the same source, and replaces any other; a 0 is dropped
  kStampedRating = 5,  // replaces it, whatever its time
  // As kEvent, but all such parts are one source, less what one file repeats of another. They are
  // combined before they are stored.
  kFileEvent = 6,
};

// What became of the entries that met another.
struct Meetings {
  uint64_t repeats = 0;   // the other was new as well
  uint64_t replaced = 0;  // it was in a kCombined part, as in the next two
  uint64_t added = 0;
  uint64_t older = 0;  // and so ignored
};

// Appends one part, as narrow as holds the entries exactly.
void PackPart(Rule rule, std::span<const Entry> entries, std::string& packed);

// One part, which can be unpacked a piece at a time.
class PackedPart {
 public:
  // Takes the part off `reader`, which has just given its first byte.
  explicit PackedPart(ByteReader& reader);

  size_t size() const { return size_; }
  // Overwrites `entries` with those from `first` on.
  void Unpack(size_t first, std::span<Entry> entries) const;

 private:
  uint8_t layout_;
  size_t size_;
  const char* columns_;
  const char* values_;
  const char* times_;
};

// Those of a row's entries that came from one file or request.
struct RowSource {
  Rule rule;
  size_t end = 0;  // among the entries
};

// Keeps its buffers from row to row. For one thread at a time.
class RowCombiner {
 public:
  // Sets `entries` to what the parts come to, ordered by column and then by time.
  void Combine(std::string_view packed, std::vector<Entry>& entries);
  // The same in place, for entries that were never packed.
  void Combine(std::span<const RowSource> sources, std::vector<Entry>& entries);

  // Over all calls.
  const Meetings& meetings() const { return meetings_; }

 private:
  void Resolve(std::vector<Entry>& entries);
  void MergeColumns(std::vector<Entry>& entries);
  const RowSource& SourceOf(uint64_t key) const;
  std::span<uint64_t> DropOverlap(std::span<uint64_t> keys);
  Entry* Fold(std::span<uint64_t> keys, Entry* out);

  std::vector<Entry> given_;
  std::vector<RowSource> sources_;
  std::vector<uint64_t> keys_, scratch_;
  Meetings meetings_;
};

// Turns combined events into one total for each column, at its latest time, and keeps those above
// 0.
void TotalEvents(std::vector<Entry>& entries);

// Keys that sort by a number, and remember a position.
constexpr uint64_t SortKey(Number number, size_t position) {
  return uint64_t{number} << 32 | position;
}
constexpr Number NumberOf(uint64_t key) { return static_cast<Number>(key >> 32); }
constexpr uint32_t PositionOf(uint64_t key) { return static_cast<uint32_t>(key); }
// Sorts keys whose positions rise.
void SortKeys(std::vector<uint64_t>& keys, std::vector<uint64_t>& scratch);

}  // namespace rankfold
