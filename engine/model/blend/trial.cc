#include "engine/model/blend/trial.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/model/blend/item.h"
#include "engine/model/blend/neighbours.h"
#include "engine/model/blend/row_system.h"

namespace rankfold::blend {
namespace {

// The vectors only start and tune, so they need not be exact.
Svd RoughSvd(const Evidence& evidence, size_t rank, uint64_t seed, const Context& context) {
  return evidence.Decompose({.rank = std::min(rank, MostSpectralRank(evidence.smaller_side)),
                             .tolerance = 0.1,
                             .seed = seed,
                             .verify = false},
                            context);
}

Matrix<float> ScaleRows(MatrixView<const double> matrix, std::span<const float> scales) {
  Matrix<float> scaled(matrix.rows, matrix.columns);
  for (size_t i = 0; i < matrix.rows; ++i) {
    std::ranges::transform(matrix.Row(i), scaled.Row(i).begin(),
                           [&](double value) { return static_cast<float>(value) * scales[i]; });
  }
  return scaled;
}

std::vector<Position> FirstUnseen(const Probe& probe, std::span<const Position> items,
                                  size_t count) {
  std::vector<Position> unseen;
  for (size_t i = 0; i < items.size() && unseen.size() < count; ++i) {
    if (!std::ranges::binary_search(probe.history, items[i], {}, &Cell::position))
      unseen.push_back(items[i]);
  }
  return unseen;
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

Trial::Trial(Slice slice, const Model& model, size_t rank, const Context& context)
    : slice_(std::move(slice)),
      context_(context),
      seed_(model.options.seed),
      preference_(model),
      evidence_(Evidence::Weigh(slice_.rest, preference_, context)),
      counts_(evidence_.item_entries.begin(), evidence_.item_entries.end()),
      links_(FindNeighbours(evidence_, seed_, context)) {
  Decompose(rank);
}

void Trial::Decompose(size_t rank) {
  signals_.clear();
  boosts_.clear();
  svd_ = RoughSvd(evidence_, rank, seed_, context_);
  spectral_factors_ = ScaleRows(svd_.right, evidence_.reaches);
  shortlist_ = std::make_unique<Shortlist>(slice_.probes, Candidates(), context_);
}

std::vector<double> Trial::Measure(const BlendSettings& settings, Shortlist::Gain gain) {
  std::vector<Shortlist::Term> terms;
  const auto add = [&](double weight, const Signal& signal, const Shortlist::Scores* boosts) {
    terms.push_back({static_cast<float>(weight / signal.size), &signal.scores, boosts});
  };
  if (settings.spectral_weight > 0) add(settings.spectral_weight, Spectral(settings), nullptr);
  if (settings.factor_weight > 0) add(settings.factor_weight, LeastSquares(settings), nullptr);
  if (settings.neighbour_weight > 0) {
    add(settings.neighbour_weight, Neighbours(settings), Boosts({.tilt = settings.neighbour_tilt}));
  }
  return shortlist_->Measure(terms, Boosts(settings), gain);
}

std::vector<double> Trial::MeasurePopularity(Shortlist::Gain gain) const {
  const Shortlist::Scores counts = shortlist_->Spread(counts_);
  return shortlist_->Measure({{{1, &counts}}}, nullptr, gain);
}

BlendSettings Trial::Unscaled(BlendSettings settings) {
  if (settings.spectral_weight > 0) settings.spectral_weight /= Spectral(settings).size;
  if (settings.factor_weight > 0) settings.factor_weight /= LeastSquares(settings).size;
  if (settings.neighbour_weight > 0) settings.neighbour_weight /= Neighbours(settings).size;
  return settings;
}

std::vector<std::vector<Position>> Trial::Candidates() const {
  constexpr size_t kPopular = 20;
  constexpr size_t kSpectral = 100;
  const std::vector<Probe>& probes = slice_.probes;
  const auto factors =
      spectral_factors_.View().Columns(0, std::max(rank() / 2, std::min<size_t>(64, rank())));
  const size_t block = std::clamp<size_t>(8'000'000 / factors.rows, 8, 64);
  std::vector<Matrix<float>> blocks(context_.threads, Matrix<float>(block, factors.rows));
  std::vector<Position> by_popularity(counts_.size());
  std::iota(by_popularity.begin(), by_popularity.end(), 0);
  std::ranges::stable_sort(by_popularity, std::greater<>(),
                           [&](Position item) { return counts_[item]; });
  std::vector<std::vector<Position>> candidates(probes.size());
  context_.ParallelFor(probes.size(), block, [&](size_t begin, size_t end, int thread) {
    Matrix<float> queries(end - begin, factors.columns);
    for (size_t p = begin; p < end; ++p) {
      MultiplyRow(Weights(probes[p], {}, 2).View(), factors, queries.Row(p - begin));
    }
    Gemm(queries, factors, blocks[thread].View().Rows(0, end - begin), {.transpose_right = true});
    for (size_t p = begin; p < end; ++p) {
      const std::span<float> scores = blocks[thread].Row(p - begin);
      candidates[p] = FirstUnseen(probes[p], by_popularity, kPopular);
      Nominate(probes[p], scores, kSpectral, candidates[p]);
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

const Trial::Signal& Trial::Remember(int64_t dimensions, double confidence, double ridge,
                                     const BlendSettings& settings,
                                     const std::function<Shortlist::Scores()>& score) {
  const SignalKey key{dimensions, confidence, ridge, settings.emphasis, settings.half_life};
  if (const auto found = signals_.find(key); found != signals_.end()) return found->second;
  Signal signal{score()};
  double sum = 0;
  for (size_t i = 0; i < signal.scores.rows(); ++i) {
    sum += std::abs(std::ranges::max(signal.scores.Row(i)));
  }
  // Too much ridge leaves only rounding, which no weight should bring back.
  constexpr double kLeastSize = 1e-6;
  sum = context_.team->Total(sum);
  const auto lists = static_cast<double>(context_.team->Total(signal.scores.rows()));
  if (sum > kLeastSize * lists) {
    signal.size = sum / lists;
  } else {
    std::fill_n(signal.scores.data(), signal.scores.size(), 0);
  }
  return signals_[key] = std::move(signal);
}

const Trial::Signal& Trial::Neighbours(const BlendSettings& settings) {
  return Remember(0, 0, 0, settings, [&] {
    std::vector<std::vector<float>> sums(context_.threads, std::vector<float>(evidence_.items()));
    return shortlist_->Score([&](const Probe& probe, std::span<const Position> items,
                                 std::span<float> scores, int thread) {
      for (const Position item : items) sums[thread][item] = 0;
      AddNeighbours(probe, settings, sums[thread]);
      for (size_t i = 0; i < items.size(); ++i) scores[i] = sums[thread][items[i]];
    });
  });
}

const Trial::Signal& Trial::Spectral(const BlendSettings& settings) {
  return Remember(settings.spectral_rank, 0, 0, settings, [&] {
    const auto factors = std::as_const(spectral_factors_).View().Columns(0, settings.spectral_rank);
    return shortlist_->Score([&](const Probe& probe, std::span<const Position> items,
                                 std::span<float> scores, int /*thread*/) {
      std::vector<float> query(factors.columns);
      MultiplyRow(Weights(probe, settings, 2).View(), factors, query);
      for (size_t i = 0; i < items.size(); ++i) scores[i] = Dot(query, factors.Row(items[i]));
    });
  });
}

const Trial::Signal& Trial::LeastSquares(const BlendSettings& settings) {
  const auto score = [&](const Probe& probe, std::span<const Position> items,
                         std::span<float> scores, int /*thread*/) {
    constexpr int kEnoughToRank = 5;
    const Matrix<float>& factors = last_fit_.items;
    const SparseVector opinions = Weights(probe, settings, 0);
    const float unit =
        static_cast<float>(settings.confidence) * evidence_.scale.Focus(DegreeOf(opinions.values));
    RowSystem system;
    for (size_t i = 0; i < opinions.indices.size(); ++i) {
      const Position item = opinions.indices[i];
      system.entries.push_back(RowSystem::Entry::Of(&factors(item, 0), opinions.values[i],
                                                    unit / evidence_.reaches[item]));
    }
    std::vector<float> query(factors.columns());
    system.Refine(query, kEnoughToRank);
    for (size_t i = 0; i < items.size(); ++i) scores[i] = Dot(query, factors.Row(items[i]));
  };
  return Remember(settings.factors, settings.confidence, settings.ridge, settings, [&] {
    const auto options = LeastSquaresOptions::From(settings, seed_);
    if (std::exchange(last_options_, options) != options) {
      // The search does not come back to another confidence or ridge.
      std::erase_if(signals_, [&](const auto& known) {
        const double ridge = std::get<2>(known.first);
        return ridge > 0 && ridge != options.ridge;
      });
      last_fit_ = {};
      last_fit_ = FitLeastSquares(evidence_, svd_, options, context_);
    }
    return shortlist_->Score(score);
  });
}

const Shortlist::Scores* Trial::Boosts(const BlendSettings& settings) {
  if (settings.tilt == 0 && settings.trend_half_life == 0) return nullptr;
  const auto [place, is_new] =
      boosts_.try_emplace({settings.tilt, settings.trend_half_life, settings.trend});
  if (is_new) {
    const ItemLayout layout{settings, evidence_.scale};
    std::vector<float> boosts = Trends::Measure(evidence_, settings.trend_half_life).rises;
    for (size_t item = 0; item < boosts.size(); ++item) {
      boosts[item] = layout.Traits(evidence_.item_degrees[item], boosts[item]).boost;
    }
    place->second = shortlist_->Spread(boosts);
  }
  return &place->second;
}

}  // namespace rankfold::blend
