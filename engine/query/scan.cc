#include "engine/query/scan.h"

#include <algorithm>
#include <cmath>

#include "engine/base/error.h"
#include "engine/linalg/dense.h"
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

  // Takes the rough scores, less the bonus and offset, of the fitted candidates from `first` on.
  // Blocks come in order.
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
  constexpr size_t kBlock = 512;
  constexpr size_t kFewestForGemm = 4;
  const Vectors& vectors = Scanned(space, measure);
  const size_t fitted = space.fitted().counts.size();

  std::vector<Collector> collectors;
  collectors.reserve(requests.size());
  Matrix<float> queries(requests.size(), vectors.width);
  bool any_dense = false;
  for (size_t q = 0; q < requests.size(); ++q) {
    collectors.emplace_back(space, names, measure, requests[q]);
    any_dense |= !requests[q].query.dense.empty();
    Axpy(measure == Measure::kSimilarity ? requests[q].scale : 1.0F, requests[q].query.dense,
         queries.Row(q).first(requests[q].query.dense.size()));
  }

  Matrix<float> buffer(requests.size(), kBlock);
  for (size_t first = 0; first < fitted; first += kBlock) {
    const size_t count = std::min(kBlock, fitted - first);
    const MatrixView<float> scores = buffer.View().Columns(0, count);
    const bool together = any_dense && requests.size() >= kFewestForGemm;
    if (together)
      Gemm(queries.View(), vectors.Rows(first, count), scores, {.transpose_right = true});
    for (size_t q = 0; q < requests.size(); ++q) {
      if (requests[q].query.dense.empty()) {
        std::ranges::fill(scores.Row(q), 0.0F);
      } else {
        if (!together) MultiplyVector(vectors.Rows(first, count), queries.Row(q), scores.Row(q));
        if (measure == Measure::kSimilarity) {
          ScaleEach(space.fitted().scales.Read(first, count), scores.Row(q));
        }
      }
      collectors[q].OfferBlock(first, scores.Row(q));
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
