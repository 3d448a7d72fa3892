#include "engine/model/blend/blend.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/model/blend/embedding.h"
#include "engine/model/blend/evidence.h"
#include "engine/model/blend/item.h"
#include "engine/model/blend/least_squares.h"
#include "engine/model/blend/neighbours.h"
#include "engine/model/blend/tuner.h"
#include "engine/model/weighting.h"

namespace rankfold {
namespace blend {
namespace {

constexpr size_t kMostDimensions = 512;

size_t SvdRank(const Model& model, size_t most_dimensions) {
  const BlendSettings& settings = model.summary.top_n->settings;
  const auto wanted = std::max<size_t>({kFirstRank, static_cast<size_t>(settings.spectral_rank),
                                        static_cast<size_t>(settings.factors)});
  return model.options.rank ? most_dimensions : std::min(most_dimensions, wanted);
}

// An upper estimate without tuning's, for a blend with at most this many dimensions.
size_t BlendMemory(const Dataset& dataset, const Shares& user_shares, const Model& model,
                   size_t dimensions, const Context& context) {
  const size_t users = user_shares.total();
  const size_t items = dataset.matrix.columns;
  const size_t entries = dataset.matrix.values.size();
  dimensions = std::min({dimensions, users, items});
  size_t links = 0;
  for (const uint32_t count : model.columns.counts.Read()) links += LinkLimit(count);
  const size_t decomposing = 8 * entries + SvdMemory(users, items, entries, dimensions, context);
  const size_t solving =
      12 * items * (dimensions + kMostTagDimensions) + 4 * (users + 2 * items) * dimensions;
  const size_t evidence = (context.team->size() > 1 ? 20 : 12) * entries;
  return evidence + 8 * links + std::max(decomposing, solving);
}

// The last model's settings, if it was tuned for the same options on about as much data.
std::optional<BlendSummary> ReusableSummary(const Model& model, const Model* previous,
                                            size_t most_dimensions) {
  constexpr double kMostGrowth = 1.5;
  if (previous == nullptr || !previous->summary.top_n || model.options.retune) return std::nullopt;
  const BlendSummary& summary = *previous->summary.top_n;
  const FitOptions& before = previous->options;
  const auto then = static_cast<double>(summary.tuned_entries);
  const auto now = static_cast<double>(model.data.entries);
  const size_t dimensions = summary.settings.factors + summary.settings.spectral_rank;
  const bool alike = previous->kind == model.kind && before.rank == model.options.rank &&
                     before.half_life == model.options.half_life &&
                     before.seed == model.options.seed && now <= then * kMostGrowth &&
                     then <= now * kMostGrowth && dimensions <= most_dimensions;
  return alike ? std::optional(summary) : std::nullopt;
}

// Neighbours lead, since they need no tuning; the spectral signal reaches the items beyond them.
BlendSummary FixedSummary(const Model& model, size_t most_dimensions) {
  const auto in_use = [](const Placements& side) {
    return side.counts.size() - std::ranges::count(side.counts.Read(), 0U);
  };
  const size_t rank =
      std::min({MostSpectralRank(std::min(in_use(model.rows), in_use(model.columns))),
                most_dimensions, size_t{32}});
  return {.settings = {.spectral_rank = static_cast<int64_t>(rank),
                       .spectral_weight = 0.5,
                       .neighbour_weight = 1,
                       .half_life = model.options.half_life.value_or(0)}};
}

BlendSummary ChooseSummary(const Dataset& dataset, const Model& model, const Model* previous,
                           size_t most_dimensions, const Context& context) {
  const Team& team = *context.team;
  if (const std::optional<BlendSummary> reused =
          team.Agree(ReusableSummary(model, previous, most_dimensions))) {
    context.Notice("kept the last model's top-N settings; --retune chooses them afresh");
    return *reused;
  }
  const std::optional<BlendSummary> tuned = TuneBlend(dataset, model, most_dimensions, context);
  return team.Agree(tuned ? *tuned : FixedSummary(model, most_dimensions));
}

// The directions that the ridge left in use: (sum of eigenvalues)^2 / sum of their squares.
double DirectionsInUse(MatrixView<const float> factors) {
  const Matrix<double> gramian = Gramian(factors);
  double trace = 0;
  for (size_t k = 0; k < gramian.rows(); ++k) trace += gramian(k, k);
  const std::span<const double> all(gramian.data(), gramian.size());
  return trace > 0 ? trace * trace / Dot(all, all) : 0;
}

// Sets the items' traits, factors, links and embedding.
void PlaceSignals(const Evidence& evidence, const Svd& svd, const Context& context, Model& model) {
  const BlendSettings& settings = model.summary.top_n->settings;
  const ItemLayout layout{settings, evidence.scale};
  const size_t items = evidence.items();
  LeastSquaresFit fit;
  if (settings.factors > 0) {
    fit = FitLeastSquares(evidence, svd, LeastSquaresOptions::From(settings, model.options.seed),
                          context);
  }
  Matrix<float> factors(items, settings.factors + settings.spectral_rank);
  Copy(fit.items.View(), factors.View());
  Copy(svd.right.View().Columns(0, settings.spectral_rank),
       factors.View().Columns(settings.factors, settings.spectral_rank));

  const Trends trends = Trends::Measure(evidence, settings.trend_half_life);
  Matrix<float> traits(items, ItemTraits::kWidth);
  std::vector<float> pulls(items);
  for (size_t item = 0; item < items; ++item) {
    const ItemTraits own = layout.Traits(evidence.item_degrees[item], trends.rises[item]);
    traits(item, 0) = own.degree;
    traits(item, 1) = own.boost;
    pulls[item] = layout.Pull(own);
    layout.ScaleFactors(own, factors.Row(item));
  }
  if (settings.neighbour_weight > 0) {
    SparseMatrix<float> links = FindNeighbours(evidence, model.options.seed, context);
    for (size_t e = 0; e < links.values.size(); ++e) links.values[e] *= pulls[links.indices[e]];
    model.columns.links = SparseArray::Own(std::move(links));
  }
  model.sweep_seconds = fit.sweep_seconds;
  model.blend = {evidence.scale, trends.recent_share, std::move(fit.item_prior)};
  model.columns.traits = Vectors::Own(std::move(traits));
  model.columns.factors = Vectors::Own(std::move(factors));
  // The factors tell items apart better than the first singular vectors do, unless they are few.
  constexpr double kEnoughDirections = 40;
  const bool embeds_factors =
      std::cmp_greater(settings.spectral_rank, kFirstRank) ||
      (settings.factors > 0 && DirectionsInUse(fit.items) >= kEnoughDirections);
  EmbedItems(svd, context.team->Agree(embeds_factors), context, model);
}

void PlaceItems(const Dataset& dataset, size_t rank, const Context& context, Model& model) {
  const Evidence evidence = Evidence::Weigh(dataset, Preference(model), context);
  SvdOptions options = model.options.ForSvd(rank);
  options.center = false;
  const Svd svd = evidence.Decompose(options, context);
  model.svd_work = svd.work;
  const auto found = static_cast<int64_t>(svd.singular_values.size());
  if (model.options.rank > found) {
    context.Notice(fmt::format("lowered the rank to {}, which is all that the data has", found));
  }
  BlendSettings& settings = model.summary.top_n->settings;
  settings.spectral_rank = std::min(settings.spectral_rank, found);
  model.summary.Describe(svd);
  model.summary.dimensions = settings.factors + settings.spectral_rank;
  PlaceSignals(evidence, svd, context, model);
}

void PlaceUsers(const Dataset& dataset, const Context& context, Model& model) {
  context.Progress("placing users", 0);
  const std::unique_ptr<Folder> folder = MakeBlendFolder(model);
  const Space items(model.columns);
  const Shares users = Shares::Counted(*context.team, dataset.matrix.rows());
  Matrix<float> embedding(users.collected(), folder->PlaceRow(items, {}).embedding.size());
  std::vector<float> scales(embedding.rows());
  context.ParallelFor(users.count(), 256, [&](size_t begin, size_t end, int /*thread*/) {
    std::vector<Cell> history;
    for (size_t user = begin; user < end; ++user) {
      ReadHistory(dataset, user, history);
      const Placement placement = folder->PlaceRow(items, history);
      std::ranges::copy(placement.embedding, embedding.Row(user).begin());
      scales[user] = placement.scale;
    }
  });
  users.Collect(embedding);
  users.Collect(scales);
  model.rows.embedding = Vectors::Own(std::move(embedding));
  model.rows.scales = Array<float>::Own(std::move(scales));
  context.Progress("placing users", 1);
}

}  // namespace

}  // namespace blend

void FitBlend(const Dataset& dataset, const FitOptions& options, const FitResources& resources,
              const Context& context, Model& model) {
  const Shares users = Shares::Counted(*context.team, dataset.matrix.rows());
  const size_t tuning = blend::TuningMemory(dataset, *context.team);
  const size_t most_dimensions = RankThatFits(
      options.rank.value_or(blend::kMostDimensions), options, resources,
      [&](size_t rank) {
        return tuning + blend::BlendMemory(dataset, users, model, rank, context);
      },
      context);
  model.summary.top_n =
      blend::ChooseSummary(dataset, model, resources.previous, most_dimensions, context);
  blend::PlaceItems(dataset, blend::SvdRank(model, most_dimensions), context, model);
  blend::PlaceUsers(dataset, context, model);
}

}  // namespace rankfold
