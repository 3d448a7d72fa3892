#include "engine/model/blend/blend.h"

#include <catch2/catch.hpp>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/linalg/random.h"
#include "engine/model/blend/neighbours.h"
#include "engine/model/blend/row_system.h"
#include "engine/model/weighting.h"

namespace rankfold::blend {
namespace {

constexpr size_t kUsers = 300;
constexpr size_t kItems = 120;
constexpr size_t kTastes = 6;

// `count` gives each pair's total, or 0.
Dataset EventsOf(size_t users, size_t items, const std::function<double(size_t, size_t)>& count) {
  Dataset dataset{.kind = Kind::kEvents, .matrix = {.columns = items}};
  for (size_t user = 0; user < users; ++user) {
    for (uint32_t item = 0; item < items; ++item) {
      if (const double total = count(user, item); total > 0) dataset.matrix.Add(item, total);
    }
    dataset.matrix.EndRow();
  }
  for (Number i = 0; i < users; ++i) dataset.rows.Add(i, {.id = fmt::format("{:06}", i)});
  for (Number i = 0; i < items; ++i) dataset.columns.Add(i, {.id = fmt::format("{:06}", i)});
  return dataset;
}

// A user mostly meets the items of one taste, and the early items more often.
Dataset PlantedEvents(size_t users = kUsers) {
  return EventsOf(users, kItems, [](size_t user, size_t item) {
    const double fame = 1 - 0.7 * static_cast<double>(item) / kItems;
    Random random(user, item);
    return random.Uniform() < fame * (user % kTastes == item % kTastes ? 0.7 : 0.04) ? 1.0 : 0.0;
  });
}

// Every signal and both tilts are in use.
constexpr BlendSettings kEverything{.spectral_rank = 8,
                                    .spectral_weight = 0.7,
                                    .factors = 16,
                                    .factor_weight = 1.3,
                                    .confidence = 5,
                                    .ridge = 20,
                                    .neighbour_weight = 0.4,
                                    .neighbour_tilt = -0.4,
                                    .tilt = 0.6};

Model FitWith(const Dataset& dataset, const BlendSettings& settings) {
  Model previous{.kind = dataset.kind};
  previous.summary.top_n = {settings, static_cast<int64_t>(dataset.matrix.values.size())};
  return Fit(dataset, {}, {.previous = &previous}, {.threads = 1});
}

std::vector<Cell> HistoryOf(const Dataset& dataset, size_t user) {
  std::vector<Cell> history;
  ReadHistory(dataset, user, history);
  return history;
}

double ScoreOf(const Query& query, const Space& items, Position item) {
  return Dot(query.dense, items.Factors(item)) + ValueAt(query.bonus.View(), item);
}

double Cosine(std::span<const float> x, std::span<const float> y) {
  return Dot(x, y) / std::sqrt(Dot(x, x) * Dot(y, y));
}

// A new item that has exactly the users of `twin`.
Placement PlaceTwin(const Dataset& dataset, const Model& model, Position twin) {
  std::vector<std::vector<Cell>> histories(dataset.matrix.rows());
  std::vector<Contribution> entries;
  for (size_t user = 0; user < histories.size(); ++user) {
    histories[user] = HistoryOf(dataset, user);
    if (std::ranges::binary_search(dataset.matrix.Row(user).indices, twin)) {
      entries.push_back({.value = 1, .history = histories[user]});
    }
  }
  return MakeBlendFolder(model)->PlaceColumn(entries);
}

TEST_CASE("a row system agrees with a Cholesky solve on every instruction set") {
  const size_t width = GENERATE(16, 48);
  const size_t count = GENERATE(0, 1, 11, 300);
  Random random(count);
  Matrix<float> vectors(count, width);
  Matrix<double> matrix(width, width);
  std::vector<double> expected(width);
  RowSystem system;
  for (size_t e = 0; e < count; ++e) {
    for (float& value : vectors.Row(e)) value = static_cast<float>(random.Gaussian() / 20);
    const auto entry =
        RowSystem::Entry::Of(&vectors(e, 0), static_cast<float>(random.Gaussian()), 30);
    system.entries.push_back(entry);
    for (size_t i = 0; i < width; ++i) {
      expected[i] += entry.target * vectors(e, i);
      for (size_t j = 0; j < width; ++j) {
        matrix(i, j) += entry.confidence * vectors(e, i) * vectors(e, j);
      }
    }
  }
  for (size_t i = 0; i < width; ++i) matrix(i, i) += 1;
  REQUIRE(CholeskyFactor(matrix.View()));
  CholeskySolve(matrix, std::span(expected));

  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const std::vector<float> x = system.Solve(width);
    hwy::SetSupportedTargetsForTest(0);
    for (size_t i = 0; i < width; ++i) CHECK(x[i] == Approx(expected[i]).margin(5e-5));
  }
}

TEST_CASE("the strongest values are those of a full sort, with ties by position") {
  Random random(4);
  std::vector<float> values(1003);
  const float power = GENERATE(1.0F, 9.0F);
  for (float& value : values) value = std::pow(static_cast<float>(random.Below(40)) - 5, power);
  const size_t limit = GENERATE(1, 30, 2000);
  std::vector<uint32_t> expected(values.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::erase_if(expected, [&](uint32_t item) { return values[item] <= 0; });
  std::ranges::stable_sort(expected, std::greater<>(), [&](uint32_t item) { return values[item]; });
  expected.resize(std::min(limit, expected.size()));
  std::ranges::sort(expected);

  Strongest strongest(limit);
  strongest.OfferAll(values);
  CHECK(strongest.Take().indices == expected);
}

TEST_CASE("neighbour scores follow their formula") {
  const Dataset dataset = PlantedEvents();
  const Model model = FitWith(dataset, kEverything);
  const std::vector<uint32_t> counts = dataset.ColumnCounts();
  Matrix<double> together(kItems, kItems);
  for (size_t user = 0; user < kUsers; ++user) {
    const std::span<const uint32_t> items = dataset.matrix.Row(user).indices;
    for (const uint32_t i : items) {
      for (const uint32_t j : items) together(i, j) += 1 / (static_cast<double>(items.size()) + 10);
    }
  }
  const auto reach = [&](size_t item) {
    return std::pow((counts[item] + 10) / model.blend.scale.typical_item, 0.25);
  };

  const std::vector<Cell> history = HistoryOf(dataset, 0);
  const Query query = MakeBlendFolder(model)->Ask(Space(model.columns), history);
  for (Position item = 0; item < kItems; ++item) {
    double sum = 0;
    for (const Cell& cell : history) {
      if (cell.position == item) continue;
      const double degrees = (counts[cell.position] + 3) * (counts[item] + 3);
      sum +=
          std::pow(together(cell.position, item) / std::sqrt(degrees), 0.7) / reach(cell.position);
    }
    const double expected = 0.4 * sum * std::pow(reach(item), 0.6 - 0.4);
    CHECK(ValueAt(query.bonus.View(), item) == Approx(expected).epsilon(1e-4));
  }
}

TEST_CASE("a tilt multiplies each item's score and changes nothing else") {
  const Dataset dataset = PlantedEvents();
  BlendSettings level = kEverything;
  level.tilt = 0;
  const Model tilted = FitWith(dataset, kEverything);
  const Model plain = FitWith(dataset, level);
  const auto score = [&](const Model& model, Position item) {
    const Space items(model.columns);
    return ScoreOf(MakeBlendFolder(model)->Ask(items, HistoryOf(dataset, 7)), items, item);
  };
  for (Position item = 0; item < kItems; item += 7) {
    const double reach = plain.blend.scale.Reach(static_cast<float>(plain.columns.counts[item]));
    CHECK(score(tilted, item) == Approx(score(plain, item) * std::pow(reach, 0.6)).margin(1e-4));
  }
}

TEST_CASE("a history too long to read whole keeps its weight among the neighbours") {
  // Item 0 belongs to one user, who has every item.
  constexpr size_t kLong = 5000;
  const Dataset dataset = EventsOf(
      2, kLong, [](size_t user, size_t item) { return user == 0 || item > 0 ? 1.0 : 0.0; });
  const Model model =
      FitWith(dataset, {.spectral_rank = 1, .spectral_weight = 1, .neighbour_weight = 1});
  const SparseRow<float> links = model.columns.links.Row(0);
  CHECK(links.size() == LinkLimit(1));
  const double whole = 1 / (kLong + 10.0) / std::sqrt(4 * 5);
  CHECK(links.values[0] == Approx(std::pow(whole * kLong / 2048, 0.7)));
}

TEST_CASE("a new item is placed where a fitted item with its users is") {
  const Dataset dataset = PlantedEvents();
  const Model model = FitWith(dataset, kEverything);
  const Position twin = GENERATE(3, 100);
  const Placement placed = PlaceTwin(dataset, model, twin);
  const Space items(model.columns);
  CHECK(Cosine(placed.embedding, items.Embedding(twin)) == Approx(1).margin(1e-3));
  CHECK(placed.scale == Approx(items.Scale(twin)).epsilon(0.1));
  const std::span<const float> factors = placed.factors;
  CHECK(Cosine(factors.first(16), items.Factors(twin).first(16)) > 0.95);
  CHECK(Dot(factors, factors) ==
        Approx(Dot(items.Factors(twin), items.Factors(twin))).epsilon(0.2));

  const Folded layer = Folded::From(std::vector<FoldedOne>{{kItems, placed}}, true, {});
  const Space with_new(model.columns, kItems + 1, {&layer});
  for (size_t user = twin % kTastes; user < kUsers; user += kTastes) {
    if (std::ranges::binary_search(dataset.matrix.Row(user).indices, twin)) continue;
    const Query query = MakeBlendFolder(model)->Ask(with_new, HistoryOf(dataset, user));
    CHECK(ValueAt(query.bonus.View(), kItems) ==
          Approx(ValueAt(query.bonus.View(), twin)).epsilon(0.1));
  }
}

TEST_CASE("factors with many directions in use serve as the embedding") {
  const Dataset dataset = PlantedEvents();
  BlendSettings settings = kEverything;
  settings.factors = 64;
  settings.ridge = 6;
  const Model model = FitWith(dataset, settings);
  REQUIRE(model.columns.embedding.empty());
  const Placement placed = PlaceTwin(dataset, model, 3);
  const std::span<const float> fitted = model.columns.factors.Row(3);
  CHECK(Cosine(placed.factors, fitted) > 0.95);
  CHECK(placed.scale == Approx(model.columns.scales[3]).epsilon(0.15));
  // The new item adds 1 to each of its users' damped degrees, which are about 25.
  for (size_t k = 64; k < fitted.size(); ++k) {
    CHECK(placed.factors[k] == Approx(fitted[k]).epsilon(0.06).margin(2e-3));
  }
}

TEST_CASE("a long spectral signal sets the rank, and serves as the embedding") {
  const Dataset dataset = EventsOf(600, 400, [](size_t user, size_t item) {
    return Random(user, item).Uniform() < 0.1 ? 1.0 : 0.0;
  });
  const Model model = FitWith(dataset, {.spectral_rank = 160, .spectral_weight = 1, .tilt = 0.4});
  CHECK(model.summary.rank == 160);
  CHECK(model.columns.embedding.empty());
  CHECK(Cosine(PlaceTwin(dataset, model, 3).factors, model.columns.factors.Row(3)) > 0.999);
}

TEST_CASE("tags make a fifth of a cosine, and change no recommendation") {
  BlendSettings settings = kEverything;
  settings.factors = GENERATE(16, 64);
  settings.ridge = 6;
  Dataset dataset = PlantedEvents();
  const Model plain = FitWith(dataset, settings);
  for (size_t item = 0; item < kItems; ++item) {
    dataset.columns.tags[item] = {"all", fmt::format("only {}", item), std::to_string(item % 5)};
  }
  const Model tagged = FitWith(dataset, settings);
  const auto cosine = [](const Model& model, Position item) {
    return Cosine(model.columns.Embedding().Row(0), model.columns.Embedding().Row(item));
  };
  for (Position item = 0; item < kItems; ++item) {
    const double expected = 0.8 * cosine(plain, item) + (item % 5 == 0 ? 0.2 : 0);
    CHECK(cosine(tagged, item) == Approx(expected).margin(1e-5));
  }
  CHECK(std::ranges::equal(tagged.columns.factors.values.Read(),
                           plain.columns.factors.values.Read()));
  CHECK(
      std::ranges::equal(tagged.rows.embedding.values.Read(), plain.rows.embedding.values.Read()));

  std::vector<float> expected = PlaceTwin(dataset, plain, 3).embedding;
  expected.resize(tagged.columns.embedding.width);
  CHECK(PlaceTwin(dataset, tagged, 3).embedding == expected);
}

TEST_CASE("shares add up to scores, with dislikes and new items") {
  const Dataset dataset = PlantedEvents();
  const Model model = FitWith(dataset, kEverything);
  const Placement first = PlaceTwin(dataset, model, 2);
  const Placement second = PlaceTwin(dataset, model, 8);
  const Folded layer =
      Folded::From(std::vector<FoldedOne>{{kItems, first}, {kItems + 1, second}}, true, {});
  const Space items(model.columns, kItems + 2, {&layer});
  std::vector<Cell> history = HistoryOf(dataset, 2);
  history[1].value = -1;
  history[2].value = 9;
  history.push_back({kItems, 1});
  std::vector<Position> targets(items.size());
  std::iota(targets.begin(), targets.end(), 0);

  const std::unique_ptr<Folder> folder = MakeBlendFolder(model);
  const Query query = folder->Ask(items, history);
  const Matrix<float> shares = folder->ScoreShares(items, history, targets);
  for (const Position item : targets) {
    const double sum = std::accumulate(shares.Row(item).begin(), shares.Row(item).end(), 0.0);
    CHECK(sum == Approx(ScoreOf(query, items, item)).margin(1e-5));
  }

  const std::span<const float> direction = model.rows.embedding.Row(5);
  const std::vector<float> parts = folder->RowShares(items, history, direction);
  CHECK(std::accumulate(parts.begin(), parts.end(), 0.0) ==
        Approx(Dot(folder->PlaceRow(items, history).embedding, direction)).margin(1e-6));
}

TEST_CASE("tuning beats popularity, and repeats to the byte") {
  const Dataset dataset = PlantedEvents();
  const Model model = Fit(dataset, {}, {}, {.threads = 2});
  CHECK(model.summary.top_n->ndcg > 2 * model.summary.top_n->popularity_ndcg);
  const ArrayTable again = Fit(dataset, {}, {}, {.threads = 2}).ToTable();
  for (const auto& entry : model.ToTable()) {
    INFO(entry.first);
    CHECK(std::ranges::equal(entry.second.Read(), again.at(entry.first).Read()));
  }
}

TEST_CASE("settings are kept until the data grows much or the options change") {
  const Model previous = FitWith(PlantedEvents(), kEverything);
  const auto keeps = [&](size_t users, const FitOptions& options) {
    const Model model = Fit(PlantedEvents(users), options, {.previous = &previous}, {.threads = 1});
    return model.summary.top_n->settings == kEverything;
  };
  CHECK(keeps(kUsers * 5 / 4, {}));
  CHECK_FALSE(keeps(kUsers * 2, {}));
  CHECK_FALSE(keeps(kUsers, {.retune = true}));
  CHECK_FALSE(keeps(kUsers, {.rank = 40}));
}

TEST_CASE("the least memory that builds lowers the rank, with a notice") {
  const Dataset dataset = PlantedEvents();
  std::string notice;
  const Context context{.threads = 1, .on_notice = [&](const std::string& text) { notice = text; }};
  int64_t rank = 0;
  for (size_t memory = 1'000'000; rank == 0; memory += memory / 200) {
    try {
      rank = Fit(dataset, {}, {.memory = memory}, context).summary.rank;
    } catch (const Error& error) {
      if (std::string(error.what()).find("memory") == std::string::npos) throw;
    }
  }
  CHECK(rank < 64);
  CHECK_THAT(notice, Catch::Contains("lowered the rank"));
}

}  // namespace
}  // namespace rankfold::blend
