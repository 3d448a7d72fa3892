#include "engine/query/diversity.h"

#include <algorithm>
#include <cmath>

#include "engine/linalg/kernels.h"

namespace rankfold {

void Diversify(const Space& space, double diversity, size_t places, std::vector<Scored>& list) {
  struct Candidate {
    Scored scored;
    std::span<const float> embedding;
    double length = 0;
    double likeness = 0;  // to the results placed so far
  };
  std::vector<Candidate> pool;
  for (size_t i = 0; i < std::min(list.size(), kDiversityPool); ++i) {
    Candidate& candidate = pool.emplace_back(Candidate{list[i]});
    if (space.Count(list[i].position) == 0) continue;
    candidate.embedding = space.Embedding(list[i].position);
    candidate.length = std::sqrt(Dot(candidate.embedding, candidate.embedding));
  }
  if (pool.empty()) return;
  const double range = pool.front().scored.score - pool.back().scored.score;
  const auto merit = [&](const Candidate& candidate) {
    const double relevance = range > 0 ? candidate.scored.score / range : 0;
    return (1 - diversity) * relevance - diversity * candidate.likeness;
  };
  for (auto next = pool.begin(); next != pool.end() && places > 0; ++next, --places) {
    const auto best = std::ranges::max_element(next, pool.end(), {}, merit);
    std::rotate(next, best, best + 1);
    for (auto other = next + 1; other != pool.end(); ++other) {
      const double lengths = next->length * other->length;
      if (lengths == 0) continue;
      other->likeness = std::max(other->likeness, Dot(next->embedding, other->embedding) / lengths);
    }
  }
  std::ranges::transform(pool, list.begin(), &Candidate::scored);
}

}  // namespace rankfold
