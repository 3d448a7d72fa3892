// Loaded with LD_PRELOAD, it makes the Nth call that changes a file go wrong.
//
//   FAULT_AT=N        which call, from 1
//   FAULT=once        it fails with EIO
//   FAULT=full        it and all later calls fail with ENOSPC; a write first stores half its bytes
//   FAULT=kill        the process is killed there, likewise in the middle of a write
//
// It says "fault injected" on standard error, so that a test knows when N is past the last call.
#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string_view>

namespace {

template <class... Arguments>
ssize_t CallReal(const char* name, Arguments... arguments) {
  return reinterpret_cast<ssize_t (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

bool Fails(const std::function<void()>& do_half) {
  static const char* const at = std::getenv("FAULT_AT");
  static const char* const mode = std::getenv("FAULT");
  static std::atomic<long> calls = 0;
  if (at == nullptr || mode == nullptr) return false;
  const std::string_view fault = mode;
  const long past = ++calls - std::strtol(at, nullptr, 10);
  if (past < 0 || (past > 0 && fault == "once")) return false;
  if (past == 0) {
    std::fputs("fault injected\n", stderr);
    if (fault != "once") do_half();
    if (fault == "kill") std::raise(SIGKILL);
  }
  errno = fault == "once" ? EIO : ENOSPC;
  return true;
}

template <class... Arguments>
int Change(const char* name, Arguments... arguments) {
  return Fails([] {}) ? -1 : static_cast<int>(CallReal(name, arguments...));
}

template <class... Offset>
ssize_t Write(const char* name, int file, const void* bytes, size_t size, Offset... offset) {
  // The revision file is far smaller than a sector, and is not torn.
  const size_t half = size > 100 ? size / 2 : 0;
  if (file > 2 && Fails([&] { CallReal(name, file, bytes, half, offset...); })) return -1;
  return CallReal(name, file, bytes, size, offset...);
}

}  // namespace

// Each takes the name of a function of the C library.
#define REPLACES(name) __asm__(name)
ssize_t FaultyWrite(int file, const void* bytes, size_t size) REPLACES("write");
ssize_t FaultyWriteAt(int file, const void* bytes, size_t size, off_t offset) REPLACES("pwrite");
int FaultySync(int file) REPLACES("fsync");
int FaultyDataSync(int file) REPLACES("fdatasync");
int FaultyRangeSync(int file, off_t offset, off_t size, unsigned flags) REPLACES("sync_file_range");
int FaultyRename(const char* from, const char* to) REPLACES("rename");
int FaultyLink(const char* from, const char* to) REPLACES("link");

ssize_t FaultyWrite(int file, const void* bytes, size_t size) {
  return Write("write", file, bytes, size);
}
ssize_t FaultyWriteAt(int file, const void* bytes, size_t size, off_t offset) {
  return Write("pwrite", file, bytes, size, offset);
}
int FaultySync(int file) { return Change("fsync", file); }
int FaultyDataSync(int file) { return Change("fdatasync", file); }
int FaultyRangeSync(int file, off_t offset, off_t size, unsigned flags) {
  // RocksDB asks for nothing to learn whether the call exists, and asserts that this succeeds.
  if (flags == 0) return 0;
  return Change("sync_file_range", file, offset, size, flags);
}
int FaultyRename(const char* from, const char* to) { return Change("rename", from, to); }
int FaultyLink(const char* from, const char* to) { return Change("link", from, to); }
