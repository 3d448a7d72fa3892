#include "engine/model/blend/trial.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/model/blend/neighbours.h"
#include "engine/model/blend/row_system.h"

namespace rankfold::blend {
namespace {

Signal SignalOf(Shortlist::Scores scores) {
  double sum = 0;
  for (size_t i = 0; i < scores.rows(); ++i) sum += std::abs(std::ranges::max(scores.Row(i)));
  const double size = sum > 0 ? sum / static_cast<double>(scores.rows()) : 1;
  return {std::move(scores), size};
}

Matrix<float> ScaleRows(MatrixView<const double> matrix, std::span<const float> scales) {
  Matrix<float> scaled(matrix.rows, matrix.columns);
  for (size_t i = 0; i < matrix.rows; ++i) {
    std::ranges::transform(matrix.Row(i), scaled.Row(i).begin(),
                           [&](double value) { return static_cast<float>(value) * scales[i]; });
  }
  return scaled;
}

std::vector<float> CountsOf(const Dataset& dataset) {
  const std::vector<uint32_t> counts = dataset.ColumnCounts();
  return {counts.begin(), counts.end()};
}

// Adds to `chosen` the best `count` items that the probe has not seen and that it lacks.
void Nominate(const Probe& probe, std::span<float> scores, size_t count,
              std::vector<Position>& chosen) {
  for (const Cell& cell : probe.history) scores[cell.position] = 0;
  for (const Position item : chosen) scores[item] = 0;
  Strongest strongest(count);
  strongest.OfferAll(scores);
  const SparseVector best = strongest.Take();
  chosen.insert(chosen.end(), best.indices.begin(), best.indices.end());
}

}  // namespace

Trial::Trial(const Slice& slice, const Evidence& evidence, const Preference& preference,
             const Svd& svd, uint64_t seed, const Context& context)
    : slice_(slice),
      evidence_(evidence),
      preference_(preference),
      context_(context),
      counts_(CountsOf(slice.rest)),
      links_(FindNeighbours(evidence, seed, context)),
      shortlist_(slice.probes, Candidates(svd), context) {}

std::vector<std::vector<Position>> Trial::Candidates(const Svd& svd) const {
  constexpr size_t kPopular = 20;
  constexpr size_t kSpectral = 100;
  const std::vector<Probe>& probes = slice_.probes;
  const Matrix<float> factors = ScaleRows(
      svd.right.View().Columns(0, std::min<size_t>(64, svd.right.columns())), evidence_.reaches);
  const size_t block = std::clamp<size_t>(8'000'000 / factors.rows(), 8, 64);
  std::vector<Matrix<float>> blocks(context_.threads, Matrix<float>(block, factors.rows()));
  std::vector<std::vector<Position>> candidates(probes.size());
  context_.ParallelFor(probes.size(), block, [&](size_t begin, size_t end, int thread) {
    Matrix<float> queries(end - begin, factors.columns());
    for (size_t p = begin; p < end; ++p) {
      MultiplyRow(Weights(probes[p], {}, 2).View(), factors, queries.Row(p - begin));
    }
    Gemm(queries, factors, blocks[thread].View().Rows(0, end - begin), {.transpose_right = true});
    for (size_t p = begin; p < end; ++p) {
      const std::span<float> scores = blocks[thread].Row(p - begin);
      Nominate(probes[p], scores, kSpectral, candidates[p]);
      std::ranges::copy(counts_, scores.begin());
      Nominate(probes[p], scores, kPopular, candidates[p]);
      std::ranges::fill(scores, 0);
      AddNeighbours(probes[p], {}, scores);
      Nominate(probes[p], scores, Shortlist::kLength - candidates[p].size(), candidates[p]);
    }
  });
  return candidates;
}

SparseVector Trial::Weights(const Probe& probe, const BlendSettings& settings, int power) const {
  SparseVector weights{.values = preference_.Opinions(probe.history, settings)};
  for (size_t i = 0; i < probe.history.size(); ++i) {
    const Position item = probe.history[i].position;
    weights.indices.push_back(item);
    for (int k = 0; k < power; ++k) weights.values[i] /= evidence_.reaches[item];
  }
  return weights;
}

void Trial::AddNeighbours(const Probe& probe, const BlendSettings& settings,
                          std::span<float> scores) const {
  const SparseVector weights = Weights(probe, settings, 1);
  for (size_t i = 0; i < weights.indices.size(); ++i) {
    AddLinks(weights.values[i], links_.Row(weights.indices[i]), scores);
  }
}

Signal Trial::Popularity() const { return SignalOf(shortlist_.Spread(counts_)); }

Signal Trial::Neighbours(const BlendSettings& settings) const {
  std::vector<std::vector<float>> sums(context_.threads, std::vector<float>(evidence_.items()));
  return SignalOf(shortlist_.Score([&](const Probe& probe, std::span<const Position> items,
                                       std::span<float> scores, int thread) {
    for (const Position item : items) sums[thread][item] = 0;
    AddNeighbours(probe, settings, sums[thread]);
    for (size_t i = 0; i < items.size(); ++i) scores[i] = sums[thread][items[i]];
  }));
}

std::vector<Signal> Trial::Spectral(const Svd& svd, std::span<const size_t> ranks,
                                    const BlendSettings& settings) const {
  std::vector<Signal> signals;
  size_t first = 0;
  for (const size_t rank : ranks) {
    const Matrix<float> band =
        ScaleRows(svd.right.View().Columns(first, rank - first), evidence_.reaches);
    Shortlist::Scores scores =
        shortlist_.Score([&](const Probe& probe, std::span<const Position> items,
                             std::span<float> row, int /*thread*/) {
          std::vector<float> query(band.columns());
          MultiplyRow(Weights(probe, settings, 2).View(), band, query);
          for (size_t i = 0; i < items.size(); ++i) row[i] = Dot(query, band.Row(items[i]));
        });
    if (first > 0) {
      Axpy(1, {signals.back().scores.data(), scores.size()}, {scores.data(), scores.size()});
    }
    signals.push_back(SignalOf(std::move(scores)));
    first = rank;
  }
  return signals;
}

Signal Trial::LeastSquares(const LeastSquaresFit& fit, double confidence,
                           const BlendSettings& settings) const {
  return SignalOf(shortlist_.Score([&](const Probe& probe, std::span<const Position> items,
                                       std::span<float> scores, int /*thread*/) {
    constexpr int kEnoughToRank = 5;
    const SparseVector opinions = Weights(probe, settings, 0);
    const float unit =
        static_cast<float>(confidence) * evidence_.scale.Focus(DegreeOf(opinions.values));
    RowSystem system;
    for (size_t i = 0; i < opinions.indices.size(); ++i) {
      const Position item = opinions.indices[i];
      system.entries.push_back(RowSystem::Entry::Of(&fit.items(item, 0), opinions.values[i],
                                                    unit / evidence_.reaches[item]));
    }
    std::vector<float> query(fit.items.columns());
    system.Refine(query, kEnoughToRank);
    for (size_t i = 0; i < items.size(); ++i) scores[i] = Dot(query, fit.items.Row(items[i]));
  }));
}

}  // namespace rankfold::blend
