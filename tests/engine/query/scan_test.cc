#include "engine/query/scan.h"

#include <catch2/catch.hpp>
#define HWY_WANT_AVX3_DL
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

#include "engine/linalg/random.h"

namespace rankfold {
namespace {

enum class Shape { kGaussian, kNearlyEqual, kFewDistinct, kWideRange, kRoundedDown };

struct Candidates {
  Candidates(size_t count, size_t width, Shape shape, Random& random) {
    Matrix<float> factors(count, width);
    std::vector<float> scales;
    Labels labels;
    for (size_t i = 0; i < count; ++i) {
      double square = 0;
      const double size = std::pow(10, 8 * random.Uniform() - 4);
      for (size_t d = 0; d < width; ++d) {
        double value = random.Gaussian();
        if (shape == Shape::kNearlyEqual) value = 1 + 1e-6 * value;
        if (shape == Shape::kFewDistinct) value = static_cast<double>((i % 3 + d) % 4) - 0.5;
        if (shape == Shape::kWideRange) value *= d == 0 ? 100 * size : size;
        // Each element just short of where its byte would round up, or just past it. Of the two
        // large ones, one is kept as a float.
        if (shape == Shape::kRoundedDown)
          value = d < 2 ? 127 : 3.5 + (i % 2 == 0 ? -1e-3 : 1e-3) + 1e-4 * value;
        factors(i, d) = static_cast<float>(value);
        square += value * value;
      }
      scales.push_back(static_cast<float>(1 / std::sqrt(square)));
      labels.Add(i, {std::to_string(100'000 + i)});
    }
    catalog = Catalog::From(labels);
    placements.counts = Array<uint32_t>::Own(std::vector<uint32_t>(count, 1));
    placements.factors = Vectors::Own(std::move(factors));
    placements.factor_codes = ByteCodes::LongestFirst(placements.factors.View(), {});
    placements.embedding_codes = ByteCodes::From(placements.factors.View(), {});
    placements.scales = Array<float>::Own(std::move(scales));
  }

  Catalog catalog;
  Placements placements;
};

ScanRequest RandomRequest(size_t count, size_t width, Random& random) {
  ScanRequest request{.scale = 0.5F / std::sqrt(static_cast<float>(width)),
                      .top = 1 + random.Below(40)};
  for (size_t d = 0; d < width; ++d) {
    request.query.dense.push_back(static_cast<float>(random.Gaussian()));
  }
  // The errors of the codes then all add up.
  if (random.Uniform() < 0.3)
    std::fill(request.query.dense.begin(), request.query.dense.end(), 1.0F);
  const size_t step = 1 + random.Below(3);
  request.allows = [step](Position position) { return position % step == 0; };
  for (Position position = random.Below(9); position < count; position += 1 + random.Below(40)) {
    if (position % 5 < 3) request.excluded.push_back(position);
    if (position % 5 > 1 && step != 2) request.leads.push_back(position);
  }
  if (random.Uniform() < 0.5) return request;
  request.query.offset = static_cast<float>(random.Gaussian());
  // A large bonus lifts a short vector from a block that its length would rule out.
  const double size = random.Uniform() < 0.5 ? 1 : 1e6;
  for (Position position = 0; position < count; position += 1 + random.Below(50)) {
    request.query.bonus.indices.push_back(position);
    request.query.bonus.values.push_back(static_cast<float>(size * random.Gaussian()));
  }
  return request;
}

std::vector<std::pair<float, Position>> FullSort(const Space& space, Measure measure,
                                                 const ScanRequest& request) {
  std::vector<std::pair<float, Position>> all;
  for (Position position = 0; position < space.size(); ++position) {
    if (request.allows(position) && !std::ranges::binary_search(request.excluded, position))
      all.emplace_back(-Score(space, measure, request, position), position);
  }
  std::sort(all.begin(), all.end());
  all.resize(std::min(all.size(), request.top));
  return all;
}

std::vector<std::pair<float, Position>> AsPairs(const std::vector<Scored>& list) {
  std::vector<std::pair<float, Position>> pairs;
  for (const Scored& one : list) pairs.emplace_back(-one.score, one.position);
  return pairs;
}

TEST_CASE("The scan gives the list of a full sort, alone and in a batch, on every target") {
  const size_t width = GENERATE(1, 7, 16, 65, 200);
  const size_t count = GENERATE(3, 1301);
  const Shape shape = GENERATE(Shape::kGaussian, Shape::kNearlyEqual, Shape::kFewDistinct,
                               Shape::kWideRange, Shape::kRoundedDown);
  const Measure measure = GENERATE(Measure::kFactors, Measure::kEmbedding, Measure::kSimilarity);
  CAPTURE(width, count, shape, measure);
  Random random(width * count);
  const Candidates candidates(count, width, shape, random);
  const Space space(candidates.placements);
  const LiveNames names(candidates.catalog);
  std::vector<ScanRequest> requests;
  for (int i = 0; i < 9; ++i) requests.push_back(RandomRequest(count, width, random));

  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    CAPTURE(hwy::TargetName(target));
    const auto together = Scan(space, names, measure, requests);
    for (size_t q = 0; q < requests.size(); ++q) {
      const auto expected = FullSort(space, measure, requests[q]);
      CHECK(AsPairs(together[q]) == expected);
      CHECK(AsPairs(Scan(space, names, measure, {&requests[q], 1})[0]) == expected);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("A scan that is shared among threads gives the list of a full sort") {
  constexpr size_t kCount = 25'001;
  constexpr size_t kWidth = 200;
  const Shape shape = GENERATE(Shape::kGaussian, Shape::kFewDistinct);
  Random random(2);
  const Candidates candidates(kCount, kWidth, shape, random);
  const Space space(candidates.placements);
  for (const Measure measure : {Measure::kFactors, Measure::kEmbedding, Measure::kSimilarity}) {
    for (int i = 0; i < 6; ++i) {
      const ScanRequest request = RandomRequest(kCount, kWidth, random);
      const auto lists =
          Scan(space, LiveNames(candidates.catalog), measure, {&request, 1}, {.threads = 3});
      CHECK(AsPairs(lists[0]) == FullSort(space, measure, request));
    }
  }
}

TEST_CASE("A score is the product with the factors, plus the bonus and the offset") {
  Random random(1);
  const Candidates candidates(50, 37, Shape::kGaussian, random);
  ScanRequest request = RandomRequest(50, 37, random);
  request.query.bonus = {{7}, {2.5F}};
  request.query.offset = -1;
  for (Position position = 0; position < 50; ++position) {
    double expected = position == 7 ? 1.5 : -1;
    for (size_t d = 0; d < 37; ++d) {
      expected += double{request.query.dense[d]} * candidates.placements.factors.Row(position)[d];
    }
    CHECK(Score(Space(candidates.placements), Measure::kFactors, request, position) ==
          Approx(expected).margin(1e-4));
  }
}

}  // namespace
}  // namespace rankfold
