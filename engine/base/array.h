// The immutable arrays that a model is made of: the same type in memory and mapped from a file.
#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace rankfold {

// Owns the bytes of one or more arrays. Safe to share between threads.
class ArrayOwner {
 public:
  virtual ~ArrayOwner() = default;
  // Throws CorruptionError if these bytes are not what was written.
  void Verify(std::span<const std::byte> bytes) const {
    if (unverified_.load(std::memory_order_relaxed) > 0) VerifyBlocks(bytes);
  }

 protected:
  virtual void VerifyBlocks(std::span<const std::byte> /*bytes*/) const {}

  mutable std::atomic<size_t> unverified_ = 0;  // blocks
};

// Cheap to copy. Every read is verified by the owner, so take a span once, outside a hot loop.
template <class T>
class Array {
 public:
  Array() = default;
  Array(std::span<const T> values, std::shared_ptr<const ArrayOwner> owner)
      : values_(values), owner_(std::move(owner)) {}

  // Takes over a contiguous container, such as a std::vector<T>.
  template <class Container>
  static Array Own(Container values) {
    struct Holder : ArrayOwner {
      Container values;
    };
    auto holder = std::make_shared<Holder>();
    holder->values = std::move(values);
    return Array({holder->values.data(), holder->values.size()}, holder);
  }

  size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }

  std::span<const T> Read(size_t first, size_t count) const {
    const std::span<const T> part = values_.subspan(first, count);
    if (count > 0) owner_->Verify(std::as_bytes(part));
    return part;
  }
  std::span<const T> Read() const { return Read(0, size()); }
  T operator[](size_t i) const { return Read(i, 1)[0]; }

  // The same bytes as another type.
  template <class Other>
  Array<Other> As() const {
    return {{reinterpret_cast<const Other*>(values_.data()), values_.size_bytes() / sizeof(Other)},
            owner_};
  }

 private:
  std::span<const T> values_;
  std::shared_ptr<const ArrayOwner> owner_;
};

// A model as the storage layer sees it.
using ArrayTable = std::map<std::string, Array<std::byte>, std::less<>>;

}  // namespace rankfold
