// The responses to recent queries, for as long as nothing is committed to the index. So a cached
// answer is always the one that would be computed. Safe to share between threads.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

namespace rankfold {

class AnswerCache {
 public:
  explicit AnswerCache(size_t max_bytes) : max_bytes_(max_bytes) {}

  bool is_off() const { return max_bytes_ == 0; }
  std::optional<std::string> Find(uint64_t revision, const std::string& query) const;
  // A full cache starts again empty, and the common queries are soon back.
  void Add(uint64_t revision, const std::string& query, const std::string& answer);

 private:
  using Answers = absl::flat_hash_map<std::string, std::string>;

  const size_t max_bytes_;
  mutable std::mutex mutex_;  // guards the rest
  uint64_t revision_ = 0;
  size_t bytes_ = 0;
  Answers answers_;
};

}  // namespace rankfold
