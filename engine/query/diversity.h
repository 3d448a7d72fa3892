// Reorders a list by maximal marginal relevance. Each next place goes to the result with the most
//
//   (1 - diversity) relevance - diversity (its greatest cosine with a result above it),
//
// where relevance is the score, stretched so that the pool's scores span [0, 1].
#pragma once

#include <cstddef>
#include <vector>

#include "engine/query/scan.h"

namespace rankfold {

// Only this many leading results move, whatever page is asked for, so that pages stay consistent.
inline constexpr size_t kDiversityPool = 200;

// Settles the first `places`. The best result stays first, and scores stay as they are.
void Diversify(const Space& space, double diversity, size_t places, std::vector<Scored>& list);

}  // namespace rankfold
