// Stored values: little-endian numbers, and strings after a 32-bit length.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "engine/base/error.h"

namespace rankfold {

static_assert(std::endian::native == std::endian::little,
              "numbers are stored as they lie in memory");

template <class T>
void AppendNumber(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(T));
}

inline void AppendString(std::string& bytes, std::string_view text) {
  AppendNumber(bytes, static_cast<uint32_t>(text.size()));
  bytes.append(text);
}

template <class T>
T LoadNumber(const char* bytes) {
  T number;
  std::memcpy(&number, bytes, sizeof(T));
  return number;
}

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }

  std::string_view Take(size_t size) {
    if (size > rest_.size()) throw CorruptionError("the index is damaged: a value is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <class T>
  T TakeNumber() {
    return LoadNumber<T>(Take(sizeof(T)).data());
  }
  std::string_view TakeString() { return Take(TakeNumber<uint32_t>()); }

 private:
  std::string_view rest_;
};

// XXH3, of 64 bits and of 128.
uint64_t Checksum(std::string_view bytes);
std::string Digest(std::string_view bytes);

}  // namespace rankfold
