// What the end-to-end tests cannot see: digits beyond double, and the bounds inside k-means.
#include <catch2/catch.hpp>

#include <cmath>
#include <vector>

#include "engine/analysis/cross_products.h"
#include "engine/analysis/kmeans.h"
#include "engine/linalg/random.h"

namespace rankfold {
namespace {

Matrix<double> GaussianMatrix(size_t rows, size_t columns) {
  Random random(rows);
  Matrix<double> matrix(rows, columns);
  for (size_t i = 0; i < matrix.size(); ++i) matrix.data()[i] = random.Gaussian();
  return matrix;
}

TEST_CASE("sliced cross products agree with plain double-double sums") {
  const size_t count = GENERATE(1, 2, 512, 1300);
  Matrix<double> columns = GaussianMatrix(3, count);
  for (double& value : columns.Row(1)) value = 1e9 + value;
  for (double& value : columns.Row(2)) value = std::exp(10 * value);
  CrossProducts products(3);
  products.Add(columns);
  for (size_t i = 0; i < 3; ++i) {
    for (size_t j = 0; j < 3; ++j) {
      dd_real error = products(i, j);
      for (size_t k = 0; k < count; ++k) error -= dd_real::mul(columns(i, k), columns(j, k));
      CHECK(to_double(abs(error) / sqrt(products(i, i) * products(j, j))) < 1e-28);
    }
  }
}

TEST_CASE("k-means gives every point its nearest centre, with any number of threads") {
  const size_t count = GENERATE(40, 9000);
  const Matrix<double> points = GaussianMatrix(count, 3);
  const std::vector<double> weights(count, 1);
  const KMeansOptions options{.clusters = 17, .restarts = 2};
  const Clustering found = KMeans(points, weights, options, {.threads = 1});
  REQUIRE(found.centres.rows() == 17);
  CHECK(found.labels == KMeans(points, weights, options, {.threads = 3}).labels);

  std::vector<uint32_t> nearest(count);
  double inertia = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto distance = [&](size_t c) {
      const auto centre = found.centres.Row(c);
      return std::hypot(points(i, 0) - centre[0], points(i, 1) - centre[1],
                        points(i, 2) - centre[2]);
    };
    for (uint32_t c = 1; c < 17; ++c) {
      if (distance(c) < distance(nearest[i])) nearest[i] = c;
    }
    inertia += std::pow(distance(nearest[i]), 2);
  }
  CHECK(found.labels == nearest);
  CHECK(found.inertia == Approx(inertia));
}

}  // namespace
}  // namespace rankfold
