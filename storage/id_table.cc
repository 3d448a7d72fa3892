#include "storage/id_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "storage/bytes.h"

namespace rankfold {
namespace {

// The top byte of a key is 1 more than the length of a short id, whose bytes fill the rest.
constexpr size_t kLongestShortId = 7;
constexpr uint64_t kHashedKey = uint64_t{0xff} << 56;

// `readable` bytes may be read at the start of the id.
inline uint64_t KeyOfId(std::string_view id, size_t readable) {
  if (id.size() > kLongestShortId) return Checksum(id) | kHashedKey;
  uint64_t bytes = 0;
  if (readable >= sizeof(bytes)) {
    bytes = LoadNumber<uint64_t>(id.data()) & ((uint64_t{1} << (8 * id.size())) - 1);
  } else if (id.size() >= 4) {
    const size_t rest = id.size() - 4;
    bytes = LoadNumber<uint32_t>(id.data()) | uint64_t{LoadNumber<uint32_t>(&id[rest])}
                                                  << (8 * rest);
  } else {
    for (size_t i = id.size(); i-- > 0;) bytes = bytes << 8 | static_cast<uint8_t>(id[i]);
  }
  return bytes | uint64_t{id.size() + 1} << 56;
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
    if (slot.key == key && (key < kHashedKey || ids_[slot.index] == id)) return slot.index;
    if (slot.key == 0) return Insert(i, key, id);
  }
}

uint32_t IdTable::Insert(size_t slot, uint64_t key, std::string_view id) {
  const auto index = static_cast<uint32_t>(ids_.size());
  slots_[slot] = {key, index};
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

uint32_t IdTable::Intern(std::string_view id) { return Probe(KeyOfId(id, id.size()), id); }

void IdTable::InternAll(const Strings& ids, std::vector<uint32_t>& indices) {
  indices.resize(ids.size());
  if (ids.empty()) return;
  const char* const end = ids[ids.size() - 1].data() + ids[ids.size() - 1].size();
  // The slots of a group are fetched from memory side by side.
  std::array<uint64_t, 32> keys{};
  for (size_t first = 0; first < ids.size(); first += keys.size()) {
    const size_t count = std::min(keys.size(), ids.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const std::string_view id = ids[first + i];
      keys[i] = KeyOfId(id, end - id.data());
      __builtin_prefetch(&slots_[Home(keys[i])]);
    }
    for (size_t i = 0; i < count; ++i) indices[first + i] = Probe(keys[i], ids[first + i]);
  }
}

void IdTable::Truncate(size_t size) {
  if (size == ids_.size()) return;
  const IdTable old = std::exchange(*this, {});
  for (size_t i = 0; i < size; ++i) Intern(old[i]);
}

}  // namespace rankfold
