// Gives strings dense indices in their order of arrival. An ingest spends much of its time here, so
// a short id is its own hash key, and a lookup touches one cache line.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "engine/base/strings.h"

namespace rankfold {

class IdTable {
 public:
  size_t size() const { return ids_.size(); }
  std::string_view operator[](size_t index) const { return ids_[index]; }

  // The index of `id`, which is added if it is new.
  uint32_t Intern(std::string_view id);
  void InternAll(const Strings& ids, std::vector<uint32_t>& indices);
  // Forgets all but the first `size` ids.
  void Truncate(size_t size);

 private:
  struct Slot {
    uint64_t key = 0;  // 0 if free
    uint32_t index = 0;
    uint32_t offset = 0;  // of the id's bytes, to prefetch them
  };
  size_t Home(uint64_t key) const;
  void InternGroup(const Strings& ids, size_t first, std::span<uint32_t> indices);
  void InternNumbers(const Strings& ids, size_t first, std::span<uint32_t> indices);
  uint32_t Probe(uint64_t key, std::string_view id);
  uint32_t Insert(size_t slot, uint64_t key, std::string_view id);

  Strings ids_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  // Indices of ids that are small numbers, as most are. It stays in the cache where slots do not.
  std::vector<uint32_t> by_number_;
};

}  // namespace rankfold
