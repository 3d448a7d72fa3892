// Remembers what each token gave. A large vocabulary does not fit the processor's cache, so tokens
// are looked up in batches, whose waits for memory then overlap.
#pragma once

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rankfold {

class TokenMemory {
 public:
  static constexpr size_t kBatch = 32;

  // Calls use(token, value) for each of at most kBatch tokens, in order, after compute(token) has
  // given the value of a new one. Tokens and values are under 64 KiB, and tokens are not empty.
  void ForEach(std::span<const std::string_view> tokens, auto&& compute, auto&& use) {
    MakeRoom();
    std::array<uint32_t, kBatch> hashes;
    for (size_t i = 0; i < tokens.size(); ++i) {
      hashes[i] = static_cast<uint32_t>(
          absl::HashOf(absl::string_view(tokens[i].data(), tokens[i].size())));
      __builtin_prefetch(&SlotAt(hashes[i]));
    }
    for (size_t i = 0; i < tokens.size(); ++i) {
      __builtin_prefetch(records_.data() + SlotAt(hashes[i]).record);
    }
    for (size_t i = 0; i < tokens.size(); ++i) {
      Slot& slot = Find(tokens[i], hashes[i]);
      if (slot.record == 0) {
        const std::string value = compute(tokens[i]);
        slot = {hashes[i], static_cast<uint32_t>(records_.size())};
        AppendPiece(tokens[i]);
        AppendPiece(value);
        ++size_;
      }
      use(tokens[i], PieceAt(slot.record + sizeof(Length) + tokens[i].size()));
    }
  }

 private:
  using Length = uint16_t;
  struct Slot {
    uint32_t hash = 0;
    uint32_t record = 0;  // where the token, then its value, lie in records_; 0 if the slot is free
  };
  static constexpr size_t kMostRecordBytes = 32 << 20;

  Slot& SlotAt(uint32_t place) { return slots_[place & (slots_.size() - 1)]; }

  // The token's slot, or the free one where it belongs.
  Slot& Find(std::string_view token, uint32_t hash) {
    for (uint32_t place = hash;; ++place) {
      Slot& slot = SlotAt(place);
      if (slot.record == 0 || (slot.hash == hash && PieceAt(slot.record) == token)) return slot;
    }
  }

  std::string_view PieceAt(size_t offset) const {
    Length length = 0;
    std::memcpy(&length, records_.data() + offset, sizeof(length));
    return {records_.data() + offset + sizeof(length), length};
  }

  void AppendPiece(std::string_view piece) {
    const auto length = static_cast<Length>(piece.size());
    records_.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(piece);
  }

  // Keeps half the slots free, and starts afresh rather than grow without bound.
  void MakeRoom() {
    if (records_.size() > kMostRecordBytes) *this = {};
    if (2 * size_ < slots_.size()) return;
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.record != 0) Find({}, slot.hash) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(8 * kBatch);
  std::string records_ = " ";
  size_t size_ = 0;
};

}  // namespace rankfold
