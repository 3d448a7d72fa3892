// The keys and values of the store, rows apart. docs/storage.md gives the bytes, which every later
// release must read: a value may gain fields at its end, and nothing else may change.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/kind.h"
#include "engine/model/dataset.h"

namespace rankfold {

// The first byte of a key. Of each pair, the capital is for rows.
enum class Area : char {
  kDeadColumns = 'D',
  kEntries = 'E',
  kFiles = 'F',
  kLog = 'G',
  kRowIds = 'I',
  kColumnIds = 'i',
  kRequests = 'K',
  kRowLabels = 'L',
  kColumnLabels = 'l',
  kRequestSlots = 'Q',
  kState = 'S',
  kRowTexts = 'T',
  kColumnTexts = 't',
};

inline constexpr std::array kAxes = {Axis::kRows, Axis::kColumns};
constexpr size_t Side(Axis axis) { return axis == Axis::kRows ? 0 : 1; }
constexpr Area Ids(Axis axis) { return Side(axis) == 0 ? Area::kRowIds : Area::kColumnIds; }
constexpr Area Texts(Axis axis) { return Side(axis) == 0 ? Area::kRowTexts : Area::kColumnTexts; }
constexpr Area StoredLabels(Axis axis) {
  return Side(axis) == 0 ? Area::kRowLabels : Area::kColumnLabels;
}

std::string Key(Area area, std::string_view rest = {});
std::string Key(Area area, Number number);
std::string WideKey(Area area, uint64_t number);
// The number of a key that was made from one.
uint64_t KeyNumber(std::string_view key);

struct ModelRecord {
  std::string name;       // of its file; no other model of any index has it
  uint64_t revision = 0;  // that it was fitted to
  uint64_t checksum = 0;  // of the file's table
};

// The first commit that a backup took of its own, where its history parts from its source's.
struct Fork {
  uint64_t revision = 0;
  int64_t time = 0;  // in nanoseconds, which tells it from another copy's

  bool operator==(const Fork&) const = default;
};

struct StoreState {
  uint64_t revision = 0;
  std::optional<Kind> kind;
  std::string language;
  bool has_times = false;
  std::array<Number, 2> next_number = {0, 0};  // by Side
  uint64_t log_start = 0;                      // the log has every commit after this one
  uint64_t requests = 0;                       // idempotency keys ever taken
  std::vector<ModelRecord> models;             // the current one, then the one before
  uint64_t rolled_back = 0;  // the revision at which a rollback brought the current model back
  std::vector<Fork> forks;   // oldest first
};

struct StoredLabel : Label {
  bool catalogued = false;  // it came as a record, and not just as an id in some entry
};

// What some commits touched. Each list rises, without repeats.
struct Touched {
  std::vector<Number> rows;     // whose entries or label changed, or that were made or deleted
  std::vector<Number> columns;  // whose label changed, or that were made or deleted

  std::vector<Number>& On(Axis axis) { return axis == Axis::kRows ? rows : columns; }
  // Restores the order after numbers were appended.
  void Sort();
};

// One bit for each number; stored as its bytes.
struct NumberSet {
  std::string bits;

  bool Contains(Number number) const {
    return number / 8 < bits.size() && (bits[number / 8] >> (number % 8) & 1) != 0;
  }
  void Insert(Number number) {
    if (number / 8 >= bits.size()) bits.resize(number / 8 + 1);
    bits[number / 8] = static_cast<char>(bits[number / 8] | 1 << (number % 8));
  }
};

class ByteReader;
void AppendModelRecords(std::string& bytes, const std::vector<ModelRecord>& records);
std::vector<ModelRecord> TakeModelRecords(ByteReader& reader);

std::string Encode(const StoreState& state);
std::string Encode(const StoredLabel& label);
std::string Encode(const Touched& touched);
StoreState DecodeState(std::string_view bytes);
StoredLabel DecodeLabel(std::string_view bytes);
// Appends to the lists.
void DecodeTouched(std::string_view bytes, Touched& touched);

}  // namespace rankfold
