// Many short strings in one buffer.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

class Strings {
 public:
  // This many bytes after each string may be read.
  static constexpr size_t kPadding = 16;

  size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }

  std::string_view operator[](size_t i) const {
    const uint64_t begin = i == 0 ? 0 : ends_[i - 1];
    return {bytes_.data() + begin, ends_[i] - begin};
  }

  // All the text, and where each string ends in it.
  std::string_view bytes() const { return {bytes_.data(), empty() ? 0 : ends_.back()}; }
  const std::vector<uint64_t>& ends() const { return ends_; }

  // `text` lies outside this. With `padded`, kPadding bytes may be read at its start.
  void Add(std::string_view text, bool padded = false) {
    const size_t begin = bytes().size();
    const size_t end = begin + text.size();
    if (end + kPadding > bytes_.size()) Grow(end);
    ends_.push_back(end);
    if (padded && text.size() <= kPadding) {
      std::memcpy(&bytes_[begin], text.data(), kPadding);
    } else {
      text.copy(&bytes_[begin], text.size());
    }
  }

  void Reserve(size_t strings, size_t bytes) {
    ends_.reserve(strings);
    bytes_.reserve(bytes + kStep + kPadding);
  }
  void Clear() { ends_.clear(); }

 private:
  static constexpr size_t kStep = 4096;

  // Its capacity doubles, but only what is about to be used is touched.
  [[gnu::noinline]] void Grow(size_t end) {
    bytes_.resize(end + kPadding + (end < kStep ? end : kStep));
  }

  std::string bytes_;
  std::vector<uint64_t> ends_;
};

}  // namespace rankfold
