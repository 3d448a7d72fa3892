#include "engine/analysis/metrics.h"

#include <algorithm>
#include <cmath>

namespace rankfold {

RankingMetrics MeasureRanking(std::span<const size_t> hit_ranks, size_t relevant, size_t depth) {
  const auto discount = [](size_t rank) { return 1 / std::log2(static_cast<double>(rank) + 2); };
  double hits = 0;
  double gain = 0;
  double precisions = 0;
  for (const size_t rank : hit_ranks) {
    if (rank >= depth) break;
    gain += discount(rank);
    precisions += ++hits / static_cast<double>(rank + 1);
  }
  if (hits == 0) return {};
  double ideal = 0;
  for (size_t rank = 0; rank < std::min(depth, relevant); ++rank) ideal += discount(rank);
  return {.recall = hits / static_cast<double>(relevant),
          .ndcg = gain / ideal,
          .precision = hits / static_cast<double>(depth),
          .average_precision = precisions / static_cast<double>(relevant),
          .reciprocal_rank = 1 / static_cast<double>(hit_ranks[0] + 1)};
}

}  // namespace rankfold
