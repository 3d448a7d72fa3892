#include "engine/query/scan.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/linalg/kernels.h"
#include "engine/query/scan_kernels.h"

namespace rankfold {
namespace {

const Vectors& Scanned(const Space& space, Measure measure) {
  return measure == Measure::kFactors ? space.fitted().factors : space.fitted().Embedding();
}

// One request's best candidates so far.
class Collector {
 public:
  Collector(const Space& space, const LiveNames& names, Measure measure, const ScanRequest& request)
      : space_(space), better_{names}, measure_(measure), request_(request) {
    const Query& query = request.query;
    const float length = std::sqrt(Dot(query.dense, query.dense));
    // No candidate's embedding is longer than 1 after its scale.
    float size = length * (measure == Measure::kSimilarity ? request.scale
                                                           : Scanned(space, measure).longest);
    size *= static_cast<float>(query.dense.size()) + 4;
    float largest_bonus = 0;
    for (const float bonus : query.bonus.values) {
      largest_bonus = std::max(largest_bonus, std::abs(bonus));
    }
    size += 4 * (largest_bonus + std::abs(query.offset));
    margin_ = size * std::numeric_limits<float>::epsilon() + 2 * query.noise +
              std::numeric_limits<float>::min();
    if (!std::isfinite(margin_)) throw InputError("the query's values are too large to score");
  }

  void Offer(Position candidate) {
    if (!request_.allows(candidate)) return;
    const Scored scored{candidate, Score(space_, measure_, request_, candidate)};
    if (!(scored.score >= request_.min_score)) return;
    if (best_.size() == request_.top) {
      if (best_.empty() || !better_(scored, best_.front())) return;
      std::pop_heap(best_.begin(), best_.end(), better_);
      best_.pop_back();
    }
    best_.push_back(scored);
    std::push_heap(best_.begin(), best_.end(), better_);
  }

  // Takes bounds on the scores, less the bonus and offset, of the fitted candidates from `first`
  // on. Blocks come in order.
  void OfferBlock(Position first, std::span<float> scores) {
    const SparseVector& bonus = request_.query.bonus;
    for (; next_bonus_ < bonus.indices.size(); ++next_bonus_) {
      const size_t index = bonus.indices[next_bonus_] - first;
      if (index >= scores.size()) break;
      scores[index] += bonus.values[next_bonus_];
    }
    for (size_t i = NextAtLeast(scores, 0, Threshold()); i < scores.size();
         i = NextAtLeast(scores, i + 1, Threshold())) {
      if (space_.FoldedAt(first + i) == nullptr) Offer(first + i);
    }
  }

  std::vector<Scored> Finish() {
    std::sort_heap(best_.begin(), best_.end(), better_);
    return std::move(best_);
  }

 private:
  struct Better {
    const LiveNames& names;
    bool operator()(const Scored& left, const Scored& right) const {
      if (left.score != right.score) return left.score > right.score;
      return names.IdPrecedes(left.position, right.position);
    }
  };

  float Threshold() const {
    const bool full = !best_.empty() && best_.size() == request_.top;
    return (full ? best_.front().score : request_.min_score) - request_.query.offset - margin_;
  }

  const Space& space_;
  Better better_;
  Measure measure_;
  const ScanRequest& request_;
  float margin_ = 0;
  size_t next_bonus_ = 0;
  std::vector<Scored> best_;  // a heap, with the worst in front
};

}  // namespace

float Score(const Space& space, Measure measure, const ScanRequest& request, Position candidate) {
  const Query& query = request.query;
  float score = 0;
  if (!query.dense.empty()) {
    score = Dot(query.dense, measure == Measure::kFactors ? space.Factors(candidate)
                                                          : space.Embedding(candidate));
    if (measure == Measure::kSimilarity) {
      score = std::clamp(score * (request.scale * space.Scale(candidate)), -1.0F, 1.0F);
    }
  }
  score += ValueAt(query.bonus.View(), candidate) + query.offset;
  if (std::abs(score) >= query.noise) return score;
  constexpr float kAboveAnyLogCount = 32;
  return query.noise * std::log1p(space.Popularity(candidate)) / kAboveAnyLogCount;
}

std::vector<std::vector<Scored>> Scan(const Space& space, const LiveNames& names, Measure measure,
                                      std::span<const ScanRequest> requests) {
  if (requests.empty()) return {};
  const Placements& placements = space.fitted();
  const Vectors& vectors = Scanned(space, measure);
  const ByteCodes& codes =
      &vectors == &placements.factors ? placements.factor_codes : placements.embedding_codes;
  const size_t fitted = placements.counts.size();

  std::vector<Collector> collectors;
  collectors.reserve(requests.size());
  std::vector<QueryCode> queries;
  bool any_dense = false;
  for (const ScanRequest& request : requests) {
    collectors.emplace_back(space, names, measure, request);
    any_dense |= !request.query.dense.empty();
    std::vector<float> scaled(vectors.width);
    Axpy(measure == Measure::kSimilarity ? request.scale : 1.0F, request.query.dense, scaled);
    queries.emplace_back(scaled);
  }

  // Codes for a block, and bounds for a few queries at a time, stay in the nearest caches.
  constexpr size_t kBlock = 8 * ByteCodes::kPanel;
  constexpr size_t kQueries = 8;
  Matrix<float> buffer(std::min(kQueries, requests.size()), kBlock);
  for (size_t first = 0; first < fitted; first += kBlock) {
    const size_t count = std::min(kBlock, fitted - first);
    for (size_t q = 0; q < requests.size(); ++q) {
      if (any_dense && q % kQueries == 0) {
        const size_t together = std::min(kQueries, requests.size() - q);
        const size_t padded = std::min(kBlock, codes.steps.size() - first);
        codes.Bound({&queries[q], together}, first,
                    buffer.View().Rows(0, together).Columns(0, padded));
      }
      const std::span<float> bounds = buffer.Row(q % kQueries).first(count);
      if (requests[q].query.dense.empty()) {
        std::ranges::fill(bounds, 0.0F);
      } else if (measure == Measure::kSimilarity) {
        ScaleEach(placements.scales.Read(first, count), bounds);
      }
      collectors[q].OfferBlock(first, bounds);
    }
  }

  std::vector<std::vector<Scored>> lists;
  for (size_t q = 0; q < requests.size(); ++q) {
    for (const auto& [position, placement] : space.folded()) collectors[q].Offer(position);
    // What is new and has no placement can be reached only by a bonus.
    for (Position position = fitted; position < names.size() && requests[q].query.dense.empty();
         ++position) {
      if (space.FoldedAt(position) == nullptr) collectors[q].Offer(position);
    }
    lists.push_back(collectors[q].Finish());
  }
  return lists;
}

}  // namespace rankfold
