// How much memory a build may count on.
#pragma once

#include <cstddef>
#include <string_view>

namespace rankfold {

// OpenBLAS maps this much for each thread as it loads, and again for each that calls it. Little of
// it is touched, so it counts only against `ulimit`.
inline constexpr size_t kBlasBufferBytes = size_t{128} << 20;

// The bytes that this process can still allocate without swapping or being killed: the least that
// the machine, its control group and its own limits leave.
size_t AvailableMemory();

// Throws Error, naming `work`, unless so many bytes are available.
void RequireMemory(size_t bytes, std::string_view work);

}  // namespace rankfold
