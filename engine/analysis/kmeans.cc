#include "engine/analysis/kmeans.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/linalg/random.h"

namespace rankfold {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();

struct Cloud {
  Cloud(Matrix<double> all_points, std::vector<double> all_weights)
      : points(std::move(all_points)), weights(std::move(all_weights)) {
    for (size_t i = 0; i < size(); ++i) squares.push_back(Dot(points.Row(i), points.Row(i)));
  }
  size_t size() const { return points.rows(); }

  Matrix<double> points;
  std::vector<double> weights;
  std::vector<double> squares;  // |x|^2
};

double SquaredDistance(std::span<const double> x, std::span<const double> y) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t j = 0; j < x.size(); ++j) sum += (x[j] - y[j]) * (x[j] - y[j]);
  return sum;
}

Matrix<double> PickRows(const Matrix<double>& matrix, std::span<const size_t> rows) {
  Matrix<double> picked(rows.size(), matrix.columns());
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::span<const double> ahead = matrix.Row(rows[std::min(i + 8, rows.size() - 1)]);
    for (size_t j = 0; j < ahead.size(); j += 8) __builtin_prefetch(&ahead[j]);
    std::copy_n(&matrix(rows[i], 0), matrix.columns(), &picked(i, 0));
  }
  return picked;
}

// `count` places, each drawn in proportion to its chance. None if every chance is 0.
std::vector<size_t> DrawByChance(std::vector<double> chances, size_t count, Random& random) {
  std::partial_sum(chances.begin(), chances.end(), chances.begin());
  std::vector<size_t> drawn;
  while (chances.back() > 0 && drawn.size() < count) {
    const double mark = (1 - random.Uniform()) * chances.back();
    drawn.push_back(std::lower_bound(chances.begin(), chances.end(), mark) - chances.begin());
  }
  return drawn;
}

// Each centre is the best of a few points drawn by squared distance from the centres so far.
Matrix<double> SeedCentres(const Cloud& cloud, size_t clusters, Random& random) {
  const auto trials = static_cast<size_t>(2 + std::log(clusters));
  std::vector<size_t> chosen;
  std::vector<double> costs(cloud.size(), std::numeric_limits<double>::max());
  std::vector<size_t> candidates = DrawByChance(cloud.weights, 1, random);
  Matrix<double> table(trials, cloud.size());
  while (!candidates.empty() && chosen.size() < clusters) {
    Gemm(PickRows(cloud.points, candidates), cloud.points, table.View().Rows(0, candidates.size()),
         {.transpose_right = true, .alpha = -2});
    std::vector<double> totals;
    for (size_t trial = 0; trial < candidates.size(); ++trial) {
      const double square = cloud.squares[candidates[trial]];
      double* row = &table(trial, 0);
      double total = 0;
#pragma omp simd reduction(+ : total)
      for (size_t i = 0; i < costs.size(); ++i) {
        // The factor takes off more than rounding can add, so that equal points are 0 apart.
        const double distance = (1 - 1e-14) * (cloud.squares[i] + square) + row[i];
        const double cost = cloud.weights[i] * (distance > 0 ? distance : 0);
        row[i] = cost < costs[i] ? cost : costs[i];
        total += row[i];
      }
      totals.push_back(total);
    }
    const size_t best = std::min_element(totals.begin(), totals.end()) - totals.begin();
    chosen.push_back(candidates[best]);
    std::ranges::copy(table.Row(best), costs.begin());
    candidates = DrawByChance(costs, trials, random);
  }
  return PickRows(cloud.points, chosen);
}

class Lloyd {
 public:
  Lloyd(const Cloud& cloud, Matrix<double> centres)
      : cloud_(cloud),
        centres_(std::move(centres)),
        sums_(centres_.rows(), centres_.columns()),
        masses_(centres_.rows()),
        members_(centres_.rows()),
        squares_(centres_.rows()),
        moves_(centres_.rows()),
        labels_(cloud.size(), kUnlabelled),
        nearest_(cloud.size()),
        upper_(cloud.size(), kFar),
        lower_(cloud.size()) {}

  // Stops when no point changes its cluster or, of many points, hardly any.
  Clustering Run(const Context& context) {
    const size_t few = cloud_.size() / (cloud_.size() < 10'000 ? 2000 : 500);
    for (int step = 1;; ++step) {
      for (size_t c = 0; c < squares_.size(); ++c) {
        squares_[c] = Dot(centres_.Row(c), centres_.Row(c));
      }
      context.ParallelFor(cloud_.size(), 512,
                          [&](size_t begin, size_t end, int /*thread*/) { Assign(begin, end); });
      const bool settled = Regroup() <= few && std::ranges::min(members_) > 0;
      if (settled || step == 300) break;
      MoveCentres();
    }
    double inertia = 0;
    for (size_t i = 0; i < cloud_.size(); ++i) inertia += Cost(i);
    return {std::move(labels_), std::move(centres_), inertia};
  }

 private:
  static constexpr uint32_t kUnlabelled = std::numeric_limits<uint32_t>::max();

  double Cost(size_t i) const {
    return cloud_.weights[i] * SquaredDistance(cloud_.points.Row(i), centres_.Row(labels_[i]));
  }

  void Assign(size_t begin, size_t end) {
    const double longest_move = std::ranges::max(moves_);
    std::vector<size_t> doubtful;
    for (size_t i = begin; i < end; ++i) {
      upper_[i] += moves_[nearest_[i]];
      lower_[i] -= longest_move;
      if (upper_[i] >= lower_[i]) doubtful.push_back(i);
    }
    if (doubtful.empty()) return;
    Matrix<double> products(doubtful.size(), centres_.rows());
    Gemm(PickRows(cloud_.points, doubtful), centres_, products.View(),
         {.transpose_right = true, .alpha = -2});
    for (size_t k = 0; k < doubtful.size(); ++k) {
      double first = kFar;
      double second = kFar;
      uint32_t nearest = 0;
      for (uint32_t c = 0; c < squares_.size(); ++c) {
        const double distance = squares_[c] + products(k, c);
        nearest = distance < first ? c : nearest;
        second = std::min(second, std::max(first, distance));
        first = std::min(first, distance);
      }
      const size_t i = doubtful[k];
      nearest_[i] = nearest;
      upper_[i] = std::sqrt(std::max(0.0, cloud_.squares[i] + first));
      lower_[i] = std::sqrt(std::max(0.0, cloud_.squares[i] + second));
    }
  }

  void Tally(size_t i, int sign) {
    if (labels_[i] == kUnlabelled || cloud_.weights[i] == 0) return;
    Axpy(sign * cloud_.weights[i], cloud_.points.Row(i), sums_.Row(labels_[i]));
    masses_[labels_[i]] += sign * cloud_.weights[i];
    members_[labels_[i]] += sign;
  }

  // Returns how many points changed their cluster.
  size_t Regroup() {
    size_t changed = 0;
    for (size_t i = 0; i < cloud_.size(); ++i) {
      if (labels_[i] == nearest_[i]) continue;
      Tally(i, -1);
      labels_[i] = nearest_[i];
      Tally(i, 1);
      ++changed;
    }
    return changed;
  }

  size_t CostliestPoint() const {
    std::vector<double> costs(cloud_.size());
    for (size_t i = 0; i < costs.size(); ++i) costs[i] = Cost(i);
    return std::max_element(costs.begin(), costs.end()) - costs.begin();
  }

  // A centre without members starts again at the point that is served worst.
  void MoveCentres() {
    for (size_t c = 0; c < centres_.rows(); ++c) {
      const auto sum = members_[c] > 0 ? sums_.Row(c) : cloud_.points.Row(CostliestPoint());
      std::vector<double> mean(sum.size());
      Axpy(members_[c] > 0 ? 1 / masses_[c] : 1, sum, mean);
      moves_[c] = std::sqrt(SquaredDistance(mean, centres_.Row(c)));
      std::ranges::copy(mean, centres_.Row(c).begin());
    }
  }

  const Cloud& cloud_;
  Matrix<double> centres_;
  // For each cluster.
  Matrix<double> sums_;
  std::vector<double> masses_;
  std::vector<int64_t> members_;
  std::vector<double> squares_;
  std::vector<double> moves_;
  // For each point: the cluster whose sums hold it, its nearest centre, and bounds on the distance
  // to that centre and to any other.
  std::vector<uint32_t> labels_;
  std::vector<uint32_t> nearest_;
  std::vector<double> upper_;
  std::vector<double> lower_;
};

// Half of the draws go by weight and half by squared distance from the mean, so that a small and
// distant cluster is not missed. The new weights undo the bias.
Cloud SampleCloud(const Cloud& cloud, size_t count, Random random) {
  const double mass = std::reduce(cloud.weights.begin(), cloud.weights.end());
  const double spread = Dot(cloud.weights, cloud.squares);
  std::vector<double> chances(cloud.size());
  for (size_t i = 0; i < cloud.size(); ++i) {
    chances[i] = cloud.weights[i] * (1 / mass + (spread > 0 ? cloud.squares[i] / spread : 0));
  }
  const std::vector<size_t> drawn = DrawByChance(chances, count, random);
  std::vector<double> weights(count);
  for (size_t k = 0; k < count; ++k) weights[k] = cloud.weights[drawn[k]] / chances[drawn[k]];
  return {PickRows(cloud.points, drawn), std::move(weights)};
}

Clustering BestRestart(const Cloud& cloud, const KMeansOptions& options, const Context& context) {
  std::vector<Clustering> runs(options.restarts);
  context.ParallelFor(runs.size(), 1, [&](size_t run, size_t /*end*/, int /*thread*/) {
    Random random(options.seed, run + 1);
    runs[run] = Lloyd(cloud, SeedCentres(cloud, options.clusters, random)).Run({.threads = 1});
  });
  return std::move(*std::ranges::min_element(runs, {}, &Clustering::inertia));
}

void NumberBySize(Clustering& clustering) {
  std::vector<size_t> sizes(clustering.centres.rows());
  std::vector<size_t> order;
  for (const uint32_t label : clustering.labels) {
    if (sizes[label]++ == 0) order.push_back(label);
  }
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return sizes[a] > sizes[b]; });
  std::vector<uint32_t> numbers(sizes.size());
  for (uint32_t number = 0; number < order.size(); ++number) numbers[order[number]] = number;
  for (uint32_t& label : clustering.labels) label = numbers[label];
  clustering.centres = PickRows(clustering.centres, order);
}

}  // namespace

Clustering KMeans(Matrix<double> points, std::span<const double> weights,
                  const KMeansOptions& options, const Context& context) {
  // Distances come from dot products, which lose digits far from the origin.
  std::vector<double> mean(points.columns());
  const double mass = std::reduce(weights.begin(), weights.end());
  for (size_t i = 0; i < points.rows(); ++i) Axpy(weights[i] / mass, points.Row(i), mean);
  for (size_t i = 0; i < points.rows(); ++i) Axpy(-1.0, mean, points.Row(i));
  const Cloud cloud(std::move(points), {weights.begin(), weights.end()});

  Clustering best;
  const size_t sample = std::max<size_t>(4000, 50 * options.clusters);
  if (cloud.size() > 2 * sample) {
    best = BestRestart(SampleCloud(cloud, sample, Random(options.seed)), options, context);
  }
  // A sample can hold too few distinct points where the whole does not.
  best = best.centres.rows() < options.clusters ? BestRestart(cloud, options, context)
                                                : Lloyd(cloud, best.centres).Run(context);
  NumberBySize(best);
  for (size_t c = 0; c < best.centres.rows(); ++c) Axpy(1.0, mean, best.centres.Row(c));
  return best;
}

}  // namespace rankfold
