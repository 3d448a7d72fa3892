#include "storage/memory.h"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/context.h"
#include "engine/base/error.h"

namespace rankfold {
namespace {

// The number after `key` in a file of the kernel, or its first word without a key.
std::optional<size_t> KernelNumber(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

size_t AvailableMemory() {
  constexpr size_t kKibibyte = 1024;
  size_t available = std::numeric_limits<size_t>::max();
  const auto limit = [&](size_t most, size_t used) {
    available = std::min(available, most - std::min(most, used));
  };
  if (const auto free = KernelNumber("/proc/meminfo", "MemAvailable:")) limit(*free * kKibibyte, 0);

  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    rlimit own{};
    if (getrlimit(resource, &own) != 0 || own.rlim_cur == RLIM_INFINITY) continue;
    limit(own.rlim_cur, KernelNumber("/proc/self/status", key).value_or(0) * kKibibyte +
                            AvailableThreads() * kBlasBufferBytes);
  }

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    for (std::filesystem::path group = line.substr(3);; group = group.parent_path()) {
      const std::filesystem::path folder = "/sys/fs/cgroup" / group.relative_path();
      if (const auto most = KernelNumber(folder / "memory.max")) {
        limit(*most, KernelNumber(folder / "memory.stat", "anon").value_or(0));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return available;
}

void RequireMemory(size_t bytes, std::string_view work) {
  const size_t available = AvailableMemory();
  if (bytes <= available) return;
  throw Error(
      "{} needs about {:.2f} GB of memory, and {:.2f} GB is free: use a larger machine or less "
      "data",
      work, static_cast<double>(bytes) / 1e9, static_cast<double>(available) / 1e9);
}

}  // namespace rankfold
