// The exact top N of one axis, in O(kn): the same list as a full sort of Score, with ties by id.
//
// Products with the byte codes only shortlist, by an upper bound on each score. Every
// score that is returned comes from Score, so a query gets the same answer alone and in a batch.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "engine/model/space.h"
#include "engine/query/live_names.h"

namespace rankfold {

// What a query's dense part is multiplied with.
enum class Measure {
  kFactors,
  kEmbedding,
  kSimilarity,  // the embedding, times its scale and the query's, held to [-1, 1]
};

struct ScanRequest {
  Query query;
  float scale = 1;  // the query's, for kSimilarity
  size_t top = 0;
  float min_score = -std::numeric_limits<float>::infinity();
  // Asked only about candidates whose score is high enough. Must refuse those that do not exist.
  std::function<bool(Position)> allows;
  std::vector<Position> excluded;  // rising; these are left out without asking
  // Distinct candidates that are likely to score well. They change only how much must be read.
  std::vector<Position> leads;
};

struct Scored {
  Position position = 0;
  float score = 0;
};

// Cuts a list to its `count` best, the best first, with ties by position.
void KeepBest(std::vector<Scored>& list, size_t count);
// The same for the elements of a vector, without those at `excluded`, which rises.
std::vector<Scored> Greatest(const SparseVector& vector, size_t count,
                             std::span<const Position> excluded);

float Score(const Space& space, Measure measure, const ScanRequest& request, Position candidate);

// A list for each request, best first. Only a lone request that has much to read uses more than the
// calling thread.
std::vector<std::vector<Scored>> Scan(const Space& space, const LiveNames& names, Measure measure,
                                      std::span<const ScanRequest> requests,
                                      const Context& context = {.threads = 1});

// The same for one request, by scoring each of a few distinct candidates.
std::vector<Scored> ScanAmong(const Space& space, const LiveNames& names, Measure measure,
                              const ScanRequest& request, std::span<const Position> candidates);

// As Scan, for the fitted placements alone, without those that a layer has. `precedes` breaks ties.
using Precedes = std::function<bool(Position, Position)>;
std::vector<std::vector<Scored>> ScanFitted(const Space& space, const Precedes& precedes,
                                            Measure measure, std::span<const ScanRequest> requests,
                                            const Context& context);

}  // namespace rankfold
