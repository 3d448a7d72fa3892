#include "tools/server/answer_cache.h"

namespace rankfold {

std::optional<std::string> AnswerCache::Find(uint64_t revision, const std::string& query) const {
  const std::lock_guard lock(mutex_);
  const auto found = revision == revision_ ? answers_.find(query) : answers_.end();
  return found == answers_.end() ? std::nullopt : std::optional(found->second);
}

void AnswerCache::Add(uint64_t revision, const std::string& query, const std::string& answer) {
  constexpr size_t kOverheadBytes = 160;  // of a slot in the map and two allocations
  const size_t bytes = query.size() + answer.size() + kOverheadBytes;
  if (bytes > max_bytes_ / 16) return;
  Answers dropped;  // freed after the lock is
  const std::lock_guard lock(mutex_);
  if (revision < revision_) return;
  if (revision > revision_ || bytes_ + bytes > max_bytes_) {
    dropped.swap(answers_);
    revision_ = revision;
    bytes_ = 0;
  }
  if (answers_.emplace(query, answer).second) bytes_ += bytes;
}

}  // namespace rankfold
