#include "storage/id_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "storage/bytes.h"
#include "storage/formats/numbers.h"

namespace rankfold {
namespace {

constexpr size_t kGroup = 128;
constexpr uint32_t kUnknown = std::numeric_limits<uint32_t>::max();

// The top byte of a key is 1 more than the length of a short id, whose bytes fill the rest.
constexpr size_t kLongestShortId = 7;
constexpr uint64_t kHashedKey = uint64_t{0xff} << 56;

// With `padded`, eight bytes may be read at the start of the id.
inline uint64_t KeyOfId(std::string_view id, bool padded) {
  if (id.size() > kLongestShortId) return XXH3_64bits(id.data(), id.size()) | kHashedKey;
  uint64_t bytes = 0;
  if (padded) {
    bytes = LoadNumber<uint64_t>(id.data()) & ((uint64_t{1} << (8 * id.size())) - 1);
  } else {
    id.copy(reinterpret_cast<char*>(&bytes), id.size());
  }
  return bytes | uint64_t{id.size() + 1} << 56;
}

// The number that an id of up to eight digits spells, with no leading zero; else one too large.
inline uint64_t NumberInId(std::string_view padded_id) {
  const size_t size = padded_id.size();
  const uint64_t digits = DigitsAt(padded_id.data()) << (64 - 8 * size) % 64;
  const bool spells = size - 1 < 8 && NonDigits(digits) == 0 && (padded_id[0] != '0' || size == 1);
  return spells ? JoinDigits(digits) : kUnknown;
}

// For ids of eight bytes or more.
inline bool SameLongId(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  const auto difference = [&](size_t at) {
    return LoadNumber<uint64_t>(&a[at]) ^ LoadNumber<uint64_t>(&b[at]);
  };
  uint64_t differences = difference(a.size() - 8);
  for (size_t at = 0; at + 8 < a.size(); at += 8) differences |= difference(at);
  return differences == 0;
}

}  // namespace

inline size_t IdTable::Home(uint64_t key) const {
  key *= 0x9e3779b97f4a7c15;
  key = (key ^ key >> 32) * 0xd6e8feb86659fd93;
  return key >> 32 & (slots_.size() - 1);
}

inline uint32_t IdTable::Probe(uint64_t key, std::string_view id) {
  for (size_t i = Home(key);; i = (i + 1) & (slots_.size() - 1)) {
    const Slot& slot = slots_[i];
    if (slot.key == key && (key < kHashedKey || SameLongId(ids_[slot.index], id)))
      return slot.index;
    if (slot.key == 0) return Insert(i, key, id);
  }
}

[[gnu::noinline]] uint32_t IdTable::Insert(size_t slot, uint64_t key, std::string_view id) {
  const auto index = static_cast<uint32_t>(ids_.size());
  slots_[slot] = {key, index, static_cast<uint32_t>(ids_.bytes().size())};
  ids_.Add(id);
  if (3 * ids_.size() > slots_.size()) {
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (old.key == 0) continue;
      size_t i = Home(old.key);
      while (slots_[i].key != 0) i = (i + 1) & (slots_.size() - 1);
      slots_[i] = old;
    }
  }
  return index;
}

uint32_t IdTable::Intern(std::string_view id) { return Probe(KeyOfId(id, false), id); }

// Each step fetches from memory, side by side, what the next will need. The commonest case, an id
// that lies in its home slot or the next, takes no branch.
[[gnu::flatten]] void IdTable::InternGroup(const Strings& ids, size_t first,
                                           std::span<uint32_t> indices) {
  std::array<uint64_t, kGroup> keys;
  std::array<const Slot*, kGroup> slots;
  uint64_t any = 0;
  for (size_t i = 0; i < indices.size(); ++i) {
    any |= keys[i] = KeyOfId(ids[first + i], true);
    __builtin_prefetch(slots[i] = &slots_[Home(keys[i])]);
  }
  std::array<uint8_t, kGroup> missed;
  size_t misses = 0;
  const Slot* const last = &slots_.back();
  for (size_t i = 0; i < indices.size(); ++i) {
    slots[i] += static_cast<int>(slots[i]->key != keys[i]) & static_cast<int>(slots[i] != last);
    indices[i] = slots[i]->index;
    missed[misses] = i;
    misses += slots[i]->key != keys[i] ? 1 : 0;
  }
  if (any >= kHashedKey && misses < indices.size()) {
    for (size_t i = 0; i < indices.size(); ++i) {
      __builtin_prefetch(&ids_.ends()[indices[i]]);
      __builtin_prefetch(ids_.bytes().data() + slots[i]->offset);
    }
    misses = 0;
    for (size_t i = 0; i < indices.size(); ++i) {
      const bool found = slots[i]->key == keys[i] &&
                         (keys[i] < kHashedKey || SameLongId(ids_[indices[i]], ids[first + i]));
      if (!found) missed[misses++] = i;
    }
  }
  for (const size_t i : std::span(missed).first(misses))
    indices[i] = Probe(keys[i], ids[first + i]);
}

void IdTable::InternNumbers(const Strings& ids, size_t first, std::span<uint32_t> indices) {
  by_number_.resize(slots_.size(), kUnknown);
  const std::span<uint32_t> known = by_number_;
  for (size_t i = 0; i < indices.size(); ++i) indices[i] = NumberInId(ids[first + i]);
  for (size_t i = 0; i < indices.size(); ++i) {
    const uint32_t number = indices[i];
    indices[i] = number < known.size() ? known[number] : kUnknown;
    if (indices[i] != kUnknown) continue;
    indices[i] = Intern(ids[first + i]);
    if (number < known.size()) known[number] = indices[i];
  }
}

void IdTable::InternAll(const Strings& ids, std::vector<uint32_t>& indices) {
  indices.resize(ids.size());
  for (size_t first = 0; first < ids.size(); first += kGroup) {
    const auto group = std::span(indices).subspan(first, std::min(kGroup, ids.size() - first));
    const bool numbers = NumberInId(ids[first]) < slots_.size() &&
                         NumberInId(ids[first + group.size() - 1]) < slots_.size();
    numbers ? InternNumbers(ids, first, group) : InternGroup(ids, first, group);
  }
}

void IdTable::Truncate(size_t size) {
  if (size == ids_.size()) return;
  const IdTable old = std::exchange(*this, {});
  for (size_t i = 0; i < size; ++i) Intern(old[i]);
}

}  // namespace rankfold
