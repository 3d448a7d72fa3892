// How good one ranked list is, with every relevant result worth the same.
#pragma once

#include <cstddef>
#include <span>

namespace rankfold {

struct RankingMetrics {
  double recall = 0;             // hits / relevant
  double ndcg = 0;               // sum of 1 / log2(rank + 1) over hits, over the best possible sum
  double precision = 0;          // hits / depth
  double average_precision = 0;  // sum of the precisions at the hits / relevant
  double reciprocal_rank = 0;    // of the first hit
};

// `hit_ranks` rise, count from 0 and may pass `depth`. `relevant` is above 0.
RankingMetrics MeasureRanking(std::span<const size_t> hit_ranks, size_t relevant, size_t depth);

}  // namespace rankfold
