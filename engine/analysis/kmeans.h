// k-means: the centres that minimise sum w(i) |x(i) - nearest centre|^2, as far as can be found.
//
// Each restart seeds by greedy k-means++ and runs Lloyd's steps, which skip every point that
// Hamerly's bounds show cannot move. With many points the restarts run on an importance sample,
// and only the best of them on all points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/matrix.h"

namespace rankfold {

struct KMeansOptions {
  size_t clusters = 2;
  size_t restarts = 10;
  uint64_t seed = 1;
};

// Clusters are numbered from the largest down, and none is empty. There are fewer than asked if
// there are fewer distinct points.
struct Clustering {
  std::vector<uint32_t> labels;  // for each point, its nearest centre
  Matrix<double> centres;
  double inertia = 0;  // the sum that was minimised
};

// A point of weight 0 is labelled, but moves no centre; some weight must be above 0. The answer
// does not depend on the number of threads.
Clustering KMeans(Matrix<double> points, std::span<const double> weights,
                  const KMeansOptions& options, const Context& context);

}  // namespace rankfold
