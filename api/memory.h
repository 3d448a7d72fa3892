// How much memory a build may count on.
#pragma once

#include <cstddef>

namespace rankfold {

// The bytes that this process can still allocate without swapping or being killed: the least that
// the machine, its control group and its own limits leave.
size_t AvailableMemory();

}  // namespace rankfold
