// How far a mistyped name is from the one that was meant.
#pragma once

#include <cstddef>
#include <string_view>

namespace rankfold {

// The fewest insertions, deletions, changes and swaps of neighbouring bytes that turn `a` into `b`.
size_t EditDistance(std::string_view a, std::string_view b);

}  // namespace rankfold
