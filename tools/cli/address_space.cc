// When a `ulimit` leaves OpenBLAS no room for a buffer, it tries again for ever, even before main.
// The linker sends the program's calls of mmap through here, which turns that hang into a message.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>

#include "storage/memory.h"

// NOLINTBEGIN(readability-identifier-naming): the linker fixes these names
extern "C" void* __real_mmap(void*, size_t, int, int, int, off_t);

extern "C" void* __wrap_mmap(void* address, size_t size, int access, int flags, int file,
                             off_t at) {
  void* mapped = __real_mmap(address, size, access, flags, file, at);
  if (mapped == MAP_FAILED && file < 0 && size >> 20 == rankfold::kBlasBufferBytes >> 20) {
    dprintf(STDERR_FILENO,
            "error: out of memory: raise ulimit -v and -d, or lower OMP_NUM_THREADS\n");
    _exit(1);
  }
  return mapped;
}
// NOLINTEND(readability-identifier-naming)
