#include "engine/linalg/matrix.h"

#include <sys/mman.h>

#include <new>

namespace rankfold {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

std::align_val_t AlignmentFor(size_t bytes) {
  return std::align_val_t{bytes < kHugePage ? 64 : kHugePage};
}

}  // namespace

void* AllocateAligned(size_t bytes) {
  void* block = ::operator new(bytes, AlignmentFor(bytes));
  if (bytes >= kHugePage) madvise(block, bytes, MADV_HUGEPAGE);  // only a hint
  return block;
}

void FreeAligned(void* block, size_t bytes) { ::operator delete(block, AlignmentFor(bytes)); }

}  // namespace rankfold
