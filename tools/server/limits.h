// The most that the server takes. Each lies well above real use; docs/server.md lists them, with
// those that are options.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace rankfold {

inline constexpr size_t kMaxHeadBytes = 64 << 10;  // the request line and all headers
inline constexpr size_t kMaxBodiesInFlight = 32;   // memory for this many of the largest size
inline constexpr size_t kMaxQueryDepth = 8;
inline constexpr size_t kMaxBatch = 1000;
inline constexpr int64_t kMaxResults = 100'000;       // offset + top, over a whole batch
inline constexpr int64_t kMaxCostlyResults = 10'000;  // with explain, snippets or diversity
inline constexpr size_t kMaxValueBytes = 64 << 10;    // such as a search text
inline constexpr size_t kMaxListValues = 100'000;
inline constexpr size_t kMaxTastes = 10'000;  // over a whole batch, as is the next
inline constexpr size_t kMaxTitleLookups = 1000;
inline constexpr size_t kMaxIdempotencyKeyBytes = 255;

// How long a write waits for another process, and any request for a thread.
inline constexpr std::chrono::seconds kPatience(10);
// How long a server that was told to stop waits for the requests under way.
inline constexpr std::chrono::seconds kDrainTime(20);

}  // namespace rankfold
