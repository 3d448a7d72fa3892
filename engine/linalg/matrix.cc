#include "engine/linalg/matrix.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <new>

namespace rankfold {
namespace {

constexpr std::align_val_t kCacheLine{64};
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallestMapped = kHugePage * 3 / 4;

size_t WholeHugePages(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

}  // namespace

void* AllocateZeros(size_t bytes) {
  if (bytes < kSmallestMapped) return std::memset(::operator new(bytes, kCacheLine), 0, bytes);
  // Maps one page too many, then trims the ends so that the block starts at a huge page.
  const size_t length = WholeHugePages(bytes);
  void* mapped =
      mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<uintptr_t>(mapped);
  const size_t head = WholeHugePages(address) - address;
  char* block = static_cast<char*>(mapped) + head;
  if (head > 0) munmap(mapped, head);
  munmap(block + length, kHugePage - head);
  // A last page that would be mostly empty stays in small pages.
  madvise(block, (bytes + kHugePage / 2) / kHugePage * kHugePage, MADV_HUGEPAGE);
  return block;
}

void FreeZeros(void* block, size_t bytes) {
  if (bytes < kSmallestMapped) {
    ::operator delete(block, kCacheLine);
  } else {
    munmap(block, WholeHugePages(bytes));
  }
}

}  // namespace rankfold
