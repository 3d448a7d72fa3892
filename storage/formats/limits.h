// The largest input that is read. Each lies well above real use; docs/input.md lists them.
#pragma once

#include <cstddef>

namespace rankfold {

inline constexpr size_t kMebibyte = size_t{1} << 20;

inline constexpr size_t kMaxIdBytes = 4096;  // also of a tag
inline constexpr size_t kMaxTitleBytes = kMebibyte;
inline constexpr size_t kMaxTextBytes = 32 * kMebibyte;
inline constexpr size_t kMaxLineBytes = 64 * kMebibyte;  // also of a row that spans lines
inline constexpr size_t kMaxTags = 10'000;
inline constexpr size_t kMaxCells = 1'000'000;  // in one row
inline constexpr size_t kMaxJsonKeys = 10'000;  // distinct, in one file
inline constexpr size_t kMaxJsonDepth = 128;
inline constexpr size_t kMaxHtmlDepth = 2000;
inline constexpr size_t kMaxDimension = 50'000'000;

}  // namespace rankfold
