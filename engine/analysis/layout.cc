#include "engine/analysis/layout.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/linalg/dense.h"
#include "engine/linalg/random.h"

namespace rankfold {
namespace {

constexpr size_t kNearPoints = 12;
constexpr int kRandomPoints = 4;  // for each near pair
constexpr int kLayoutRounds = 100;
constexpr float kStartRadius = 10;
constexpr float kGravity = 0.06F;  // keeps groups with no near pair between them from drifting off
constexpr float kLongestStep = 4;
constexpr float kSoftening = 0.01F;  // keeps the push between coinciding points finite

std::vector<PlanePoint> PrincipalPlane(MatrixView<const float> directions) {
  Matrix<double> centred = Cast<double>(directions);
  for (size_t j = 0; j < centred.columns(); ++j) {
    double sum = 0;
    for (size_t i = 0; i < centred.rows(); ++i) sum += centred(i, j);
    for (size_t i = 0; i < centred.rows(); ++i) centred(i, j) -= sum / double(centred.rows());
  }
  const Eigenpairs components = SymmetricEigen(Gramian(centred));
  std::vector<PlanePoint> points(centred.rows());
  for (size_t i = 0; i < points.size(); ++i) {
    for (size_t axis = 0; axis < std::min<size_t>(2, centred.columns()); ++axis) {
      for (size_t j = 0; j < centred.columns(); ++j) {
        points[i][axis] += float(centred(i, j) * components.vectors(j, axis));
      }
    }
  }
  return points;
}

// Centres the bounding box, and scales its longer side to twice `radius`.
void FitInSquare(std::vector<PlanePoint>& points, float radius) {
  float longest = 0;
  for (const size_t axis : {0, 1}) {
    const auto [low, high] =
        std::ranges::minmax(points, {}, [axis](const PlanePoint& point) { return point[axis]; });
    longest = std::max(longest, high[axis] - low[axis]);
    for (PlanePoint& point : points) point[axis] -= (low[axis] + high[axis]) / 2;
  }
  if (longest == 0) return;
  for (PlanePoint& point : points) {
    for (float& value : point) value = radius * std::clamp(2 * value / longest, -1.0F, 1.0F);
  }
}

std::vector<std::pair<size_t, size_t>> NearPairs(MatrixView<const float> directions) {
  const size_t count = directions.rows;
  Matrix<float> cosines(count, count);
  Gemm(directions, directions, cosines.View(), {.transpose_right = true});
  // In a small set, a fixed number of neighbours would tie everything to everything.
  const auto near = std::ptrdiff_t(std::min(kNearPoints, (count + 2) / 4));
  std::vector<std::pair<size_t, size_t>> pairs;
  std::vector<size_t> others(count - 1);
  for (size_t i = 0; i < count; ++i) {
    // Starting after i spreads ties over all points.
    for (size_t j = 0; j < others.size(); ++j) others[j] = (i + 1 + j) % count;
    std::ranges::partial_sort(others, others.begin() + near, std::greater(),
                              [&](size_t other) { return cosines(i, other); });
    for (std::ptrdiff_t j = 0; j < near; ++j) pairs.emplace_back(i, others[j]);
  }
  return pairs;
}

// The gradient at `point` of log p if the pair is near, and else of log(1 - p).
PlanePoint PairGradient(const PlanePoint& point, const PlanePoint& other, bool is_near) {
  const PlanePoint gap = {point[0] - other[0], point[1] - other[1]};
  const float square = gap[0] * gap[0] + gap[1] * gap[1];
  const float force = is_near ? -2 / (1 + square) : 2 / ((kSoftening + square) * (1 + square));
  return {std::clamp(force * gap[0], -kLongestStep, kLongestStep),
          std::clamp(force * gap[1], -kLongestStep, kLongestStep)};
}

void MovePoint(PlanePoint& point, const PlanePoint& step, float rate) {
  point = {point[0] + rate * step[0], point[1] + rate * step[1]};
}

}  // namespace

std::vector<PlanePoint> LayOutInPlane(MatrixView<const float> directions) {
  if (directions.rows < 2) return std::vector<PlanePoint>(directions.rows);
  std::vector<PlanePoint> points = PrincipalPlane(directions);
  FitInSquare(points, kStartRadius);
  Random random(1, 0);
  // Points that coincide would never part.
  for (PlanePoint& point : points) {
    MovePoint(point, {float(random.Gaussian()), float(random.Gaussian())}, kSoftening);
  }
  const std::vector<std::pair<size_t, size_t>> pairs = NearPairs(directions);
  for (int round = 0; round < kLayoutRounds; ++round) {
    const float rate = 0.5F * (1 - float(round) / kLayoutRounds);
    for (PlanePoint& point : points) MovePoint(point, point, -kGravity * rate);
    for (const auto& [first, second] : pairs) {
      PlanePoint& point = points[first];
      const PlanePoint pull = PairGradient(point, points[second], true);
      MovePoint(point, pull, rate / 4);
      MovePoint(points[second], pull, -rate / 4);
      for (int draw = 0; draw < kRandomPoints; ++draw) {
        MovePoint(point, PairGradient(point, points[random.Below(points.size())], false), rate);
      }
    }
  }
  FitInSquare(points, 1);
  return points;
}

}  // namespace rankfold
