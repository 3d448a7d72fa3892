#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/linalg/kernels.h"
#include "engine/model/blend/blend.h"
#include "engine/model/blend/evidence.h"
#include "engine/model/blend/item.h"
#include "engine/model/blend/neighbours.h"
#include "engine/model/blend/row_system.h"
#include "engine/model/weighting.h"

namespace rankfold {
namespace blend {
namespace {

// What each cell of a history brings to each signal, in terms of the items' stored numbers.
struct WeighedHistory {
  std::vector<float> opinions;
  RowSystem system;
  std::vector<const float*> singular;  // the item's spectral factors
  std::vector<float> spectral;         // multiplies those
  std::vector<float> neighbours;       // multiplies the item's links
};

class BlendFolder final : public Folder {
 public:
  explicit BlendFolder(const Model& model)
      : model_(model),
        settings_(model.summary.top_n->settings),
        scale_(model.blend.scale),
        layout_{settings_, scale_},
        preference_(model),
        factors_(settings_.factors),
        rank_(settings_.spectral_rank),
        untagged_width_(model.columns.Embedding().width - model.blend.tag_dimensions),
        user_width_(std::min<size_t>(64, untagged_width_)),
        embeds_factors_(model.blend.embeds_factors) {}

  Query Ask(const Space& columns, History history) const override {
    WeighedHistory weighed = Weigh(columns, history);
    Query query{.dense = SolveFactors(weighed.system)};
    for (float& factor : query.dense) factor *= static_cast<float>(settings_.factor_weight);
    query.dense.resize(factors_ + rank_);
    AddMultiples(weighed.spectral, weighed.singular, std::span(query.dense).subspan(factors_));
    if (settings_.neighbour_weight > 0) query.bonus = Bonus(columns, history, weighed);
    query.noise = Noise(weighed.opinions);
    return query;
  }

  Matrix<float> ScoreShares(const Space& columns, History history,
                            std::span<const Position> targets) const override {
    const WeighedHistory weighed = Weigh(columns, history);
    Matrix<float> shares(targets.size(), history.size());
    for (size_t t = 0; t < targets.size(); ++t) {
      const std::span<const float> target = columns.Factors(targets[t]);
      const std::span<float> row = shares.Row(t);
      AddFactorShares(weighed.system, target, row);
      for (size_t i = 0; i < history.size(); ++i) {
        row[i] +=
            weighed.spectral[i] * Dot(target.subspan(factors_), {weighed.singular[i], rank_}) +
            weighed.neighbours[i] * (ValueAt(columns.Links(history[i].position), targets[t]) +
                                     columns.Inbound(history[i].position, targets[t]));
      }
    }
    return shares;
  }

  Placement PlaceRow(const Space& columns, History history) const override {
    Placement row{.count = static_cast<uint32_t>(history.size()),
                  .embedding = std::vector<float>(user_width_)};
    std::vector<const float*> items(history.size());
    for (size_t i = 0; i < history.size(); ++i) {
      items[i] = columns.Embedding(history[i].position).data();
    }
    AddMultiples(EmbeddingWeights(columns, history), items, row.embedding);
    row.scale = SimilarityScale(row.embedding, history.size(), scale_.typical_user);
    return row;
  }

  std::vector<float> RowShares(const Space& columns, History history,
                               std::span<const float> direction) const override {
    std::vector<float> shares = EmbeddingWeights(columns, history);
    for (size_t i = 0; i < history.size(); ++i) {
      shares[i] *= Dot(columns.Embedding(history[i].position).first(user_width_), direction);
    }
    return shares;
  }

  Placement PlaceColumn(std::span<const Contribution> entries) const override {
    std::vector<float> strengths;
    double recent = 0;
    for (const Contribution& entry : entries) {
      strengths.push_back(preference_.Strength(entry.value, entry.time));
      recent += strengths.back() * Fade(entry.time, model_.data.latest, settings_.trend_half_life);
    }
    const float degree = DegreeOf(strengths);
    const ItemTraits traits =
        layout_.Traits(degree, Trends::Rise(degree, recent, model_.blend.recent_share));
    const SparseVector together = Cooccurrences(entries, strengths);

    Placement item{.count = static_cast<uint32_t>(entries.size()),
                   .factors = ItemFactors(entries, strengths, degree),
                   .traits = {traits.degree, traits.boost}};
    const std::vector<float> singular = SingularRow(together, degree);
    item.factors.insert(item.factors.end(), singular.data(), singular.data() + rank_);
    layout_.ScaleFactors(traits, item.factors);
    item.embedding = embeds_factors_ ? item.factors : singular;
    for (size_t k = 0; !embeds_factors_ && k < singular.size(); ++k) {
      item.embedding[k] *= static_cast<float>(std::sqrt(model_.summary.singular_values[k]));
    }
    item.embedding.resize(model_.columns.Embedding().width);
    item.scale = SimilarityScale(item.embedding, entries.size(), scale_.typical_item);
    if (settings_.neighbour_weight > 0) item.links = ItemLinks(together, degree, entries.size());
    item.inbound = item.links;
    for (size_t i = 0; i < item.links.indices.size(); ++i) {
      item.inbound.values[i] *=
          layout_.Pull(traits) / layout_.Pull(FittedTraits(item.links.indices[i]));
    }
    return item;
  }

 private:
  [[gnu::flatten]] WeighedHistory Weigh(const Space& columns, History history) const {
    const std::vector<float> opinions = preference_.Opinions(history, settings_);
    const float unit = static_cast<float>(settings_.confidence) * scale_.Focus(DegreeOf(opinions));
    const size_t size = history.size();
    WeighedHistory weighed{.opinions = opinions,
                           .singular = std::vector<const float*>(size),
                           .spectral = std::vector<float>(size),
                           .neighbours = std::vector<float>(size)};
    weighed.system.entries.resize(size);
    for (size_t i = 0; i < size; ++i) {
      const ItemTraits traits = ItemTraits::Read(columns.Traits(history[i].position));
      const float reach = scale_.Reach(traits.degree);
      const float* factors = columns.Factors(history[i].position).data();
      weighed.singular[i] = factors + factors_;
      RowSystem::Entry entry = RowSystem::Entry::Of(factors, opinions[i], unit / reach);
      entry.confidence /= traits.boost * traits.boost;
      entry.target /= traits.boost;
      weighed.system.entries[i] = entry;
      weighed.spectral[i] = static_cast<float>(settings_.spectral_weight) * opinions[i] /
                            (traits.boost * reach * reach);
      weighed.neighbours[i] = static_cast<float>(settings_.neighbour_weight) * opinions[i] / reach;
    }
    return weighed;
  }

  std::vector<float> SolveFactors(RowSystem& system) const {
    return factors_ > 0 ? system.Solve(factors_) : std::vector<float>();
  }

  // With A the system's matrix, the score y'A^-1 (sum of t y) splits by one solve for A^-1 y.
  void AddFactorShares(const RowSystem& system, std::span<const float> target,
                       std::span<float> shares) const {
    RowSystem adjoint = system;
    for (RowSystem::Entry& entry : adjoint.entries) entry.target = 0;
    adjoint.entries.push_back({target.data(), 0, static_cast<float>(settings_.factor_weight)});
    const std::vector<float> solved = SolveFactors(adjoint);
    for (size_t i = 0; i < shares.size(); ++i) {
      shares[i] += system.entries[i].target * Dot(solved, {system.entries[i].vector, factors_});
    }
  }

  SparseVector Bonus(const Space& columns, History history, const WeighedHistory& weighed) const {
    std::vector<float> sums(columns.size());
    for (size_t i = 0; i < history.size(); ++i) {
      AddLinks(weighed.neighbours[i], columns.Links(history[i].position), sums);
      columns.ForEachInbound(history[i].position, [&](Position item, float link) {
        sums[item] += weighed.neighbours[i] * link;
      });
    }
    return SparseVector::FromDense(sums);
  }

  // What is left of a score of 0 after rounding, and after the SVD's own error.
  float Noise(std::span<const float> opinions) const {
    const double weight = settings_.factor_weight + settings_.spectral_weight;
    return static_cast<float>(1e-6 * weight * std::sqrt(Dot(opinions, opinions)));
  }

  // The history as a row of N.
  std::vector<float> EmbeddingWeights(const Space& columns, History history) const {
    std::vector<float> weights = preference_.Opinions(history, settings_);
    const float user_degree = DegreeOf(weights) + DegreeScale::kDamping;
    for (size_t i = 0; i < history.size(); ++i) {
      const ItemTraits traits = ItemTraits::Read(columns.Traits(history[i].position));
      weights[i] /= std::sqrt(user_degree * (traits.degree + DegreeScale::kDamping));
      if (embeds_factors_) weights[i] /= traits.boost;
    }
    return weights;
  }

  // The new item's row of R'Du^-1 R.
  SparseVector Cooccurrences(std::span<const Contribution> entries,
                             std::span<const float> strengths) const {
    std::vector<float> sums(model_.columns.counts.size());
    std::vector<float> row;
    for (size_t u = 0; u < entries.size(); ++u) {
      const History history = entries[u].history;
      row.clear();
      for (const Cell& cell : history) row.push_back(preference_.Strength(cell.value, cell.time));
      const float weight = strengths[u] / (DegreeOf(row) + strengths[u] + DegreeScale::kDamping);
      for (size_t i = 0; i < row.size(); ++i) sums[history[i].position] += weight * row[i];
    }
    return SparseVector::FromDense(sums);
  }

  ItemTraits FittedTraits(Position item) const {
    return ItemTraits::Read(model_.columns.traits.Row(item));
  }

  // Its row of V, from V = N'N V S^-2, as far as the embedding holds V.
  std::vector<float> SingularRow(const SparseVector& together, float degree) const {
    const Vectors& stored = model_.columns.Embedding();
    const size_t first = embeds_factors_ ? factors_ : 0;
    std::vector<float> row(untagged_width_ - first);
    for (size_t i = 0; i < together.indices.size(); ++i) {
      const ItemTraits other = FittedTraits(together.indices[i]);
      float weight = together.values[i] / std::sqrt((degree + DegreeScale::kDamping) *
                                                    (other.degree + DegreeScale::kDamping));
      if (embeds_factors_) weight /= other.boost * scale_.Reach(other.degree);
      Axpy(weight, stored.Row(together.indices[i]).subspan(first, row.size()), row);
    }
    const double power = embeds_factors_ ? -2 : -2.5;
    for (size_t k = 0; k < row.size(); ++k) {
      row[k] *= static_cast<float>(std::pow(model_.summary.singular_values[k], power));
    }
    return row;
  }

  // One item step of least squares, with each of its users solved from their history.
  std::vector<float> ItemFactors(std::span<const Contribution> entries,
                                 std::span<const float> strengths, float degree) const {
    if (factors_ == 0) return {};
    const Space fitted(model_.columns);
    const auto whiten = [&](std::span<float> vector) {
      for (size_t k = 0; k < factors_; ++k) {
        vector[k] /= static_cast<float>(std::sqrt(model_.blend.item_prior[k]));
      }
    };
    std::vector<std::vector<float>> users(entries.size());
    RowSystem system;
    for (size_t u = 0; u < entries.size(); ++u) {
      WeighedHistory weighed = Weigh(fitted, entries[u].history);
      users[u] = weighed.system.Solve(factors_);
      whiten(users[u]);
      const float focus = scale_.Focus(DegreeOf(weighed.opinions));
      system.entries.push_back(RowSystem::Entry::Of(
          users[u].data(), strengths[u],
          static_cast<float>(settings_.confidence) * focus / scale_.Reach(degree)));
    }
    std::vector<float> factors = system.Solve(factors_);
    whiten(factors);
    return factors;
  }

  // Fewer than a fitted item has, because they are followed backwards too.
  SparseVector ItemLinks(const SparseVector& together, float degree, size_t entries) const {
    Strongest strongest(std::min<size_t>(LinkLimit(entries), 100));
    for (size_t i = 0; i < together.indices.size(); ++i) {
      const Position other = together.indices[i];
      strongest.Offer(other, together.values[i] * LinkNormaliser(degree) *
                                 LinkNormaliser(FittedTraits(other).degree));
    }
    SparseVector links = strongest.Take();
    FinishLinks(links);
    for (size_t i = 0; i < links.indices.size(); ++i) {
      links.values[i] *= layout_.Pull(FittedTraits(links.indices[i]));
    }
    return links;
  }

  const Model& model_;
  const BlendSettings& settings_;
  const DegreeScale& scale_;
  ItemLayout layout_;
  Preference preference_;
  size_t factors_;
  size_t rank_;
  size_t untagged_width_;  // of an item's embedding
  size_t user_width_;
  bool embeds_factors_;
};

}  // namespace

}  // namespace blend

std::unique_ptr<Folder> MakeBlendFolder(const Model& model) {
  return std::make_unique<blend::BlendFolder>(model);
}

}  // namespace rankfold
