#include "engine/query/scan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/base/error.h"
#include "engine/linalg/kernels.h"
#include "engine/query/scan_kernels.h"

namespace rankfold {
namespace {

const Vectors& Scanned(const Space& space, Measure measure) {
  return measure == Measure::kFactors ? space.fitted().factors : space.fitted().Embedding();
}

// Codes for a block, and bounds for a few queries at a time, stay in the nearest caches.
constexpr size_t kBlock = 8 * ByteCodes::kPanel;
constexpr size_t kQueries = 8;

// The bonuses of the fitted candidates by their slots, grouped by block.
SparseVector BySlot(const SparseVector& bonus, std::span<const uint32_t> slots) {
  const size_t count =
      std::ranges::lower_bound(bonus.indices, slots.size()) - bonus.indices.begin();
  if (count == 0) return {};
  std::vector<uint32_t> next(slots.size() / kBlock + 2);
  for (size_t i = 0; i < count; ++i) ++next[slots[bonus.indices[i]] / kBlock + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  SparseVector moved;
  moved.indices.resize(count);
  moved.values.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t slot = slots[bonus.indices[i]];
    const uint32_t place = next[slot / kBlock]++;
    moved.indices[place] = slot;
    moved.values[place] = bonus.values[i];
  }
  return moved;
}

QueryCode CodeOf(const Space& space, Measure measure, const ScanRequest& request) {
  std::vector<float> scaled(Scanned(space, measure).width);
  Axpy(measure == Measure::kSimilarity ? request.scale : 1.0F, request.query.dense, scaled);
  return QueryCode(scaled);
}

// One request's best candidates so far.
class Collector {
 public:
  // Candidates come in the order of the slots of `codes`.
  Collector(const Space& space, const LiveNames& names, Measure measure, const ScanRequest& request,
            const ByteCodes& codes)
      : space_(space),
        better_{names},
        measure_(measure),
        request_(request),
        codes_(codes),
        code_(CodeOf(space, measure, request)),
        order_(codes.order.Read()),
        slotted_bonus_(BySlot(request.query.bonus, codes.slots.Read())) {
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

  const QueryCode& code() const { return code_; }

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

  // Moves to a block of slots; blocks come in order. Returns whether any of it can enter the list.
  bool EnterBlock(size_t first, size_t count) {
    const size_t end = first + count;
    const SparseVector& bonus = Bonus();
    float largest_bonus = 0;
    first_bonus_ = end_bonus_;
    for (; end_bonus_ < bonus.indices.size() && bonus.indices[end_bonus_] < end; ++end_bonus_) {
      largest_bonus = std::max(largest_bonus, bonus.values[end_bonus_]);
    }
    return codes_.Reach(code_, first) + largest_bonus >= Threshold();
  }

  // Takes bounds on the products with the block that was entered last.
  void OfferBlock(size_t first, std::span<float> scores) {
    if (request_.query.dense.empty()) {
      std::ranges::fill(scores, 0.0F);
    } else if (measure_ == Measure::kSimilarity) {
      ScaleEach(space_.fitted().scales.Read(first, scores.size()), scores);
    }
    const SparseVector& bonus = Bonus();
    for (size_t b = first_bonus_; b < end_bonus_; ++b) {
      scores[bonus.indices[b] - first] += bonus.values[b];
    }
    for (size_t i = NextAtLeast(scores, 0, Threshold()); i < scores.size();
         i = NextAtLeast(scores, i + 1, Threshold())) {
      const Position candidate = order_.empty() ? first + i : order_[first + i];
      if (space_.FoldedAt(candidate) == nullptr) Offer(candidate);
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

  const SparseVector& Bonus() const {
    return order_.empty() ? request_.query.bonus : slotted_bonus_;
  }

  float Threshold() const {
    const bool full = !best_.empty() && best_.size() == request_.top;
    return (full ? best_.front().score : request_.min_score) - request_.query.offset - margin_;
  }

  const Space& space_;
  Better better_;
  Measure measure_;
  const ScanRequest& request_;
  const ByteCodes& codes_;
  QueryCode code_;
  std::span<const uint32_t> order_;
  SparseVector slotted_bonus_;
  float margin_ = 0;
  size_t first_bonus_ = 0;  // those of the current block
  size_t end_bonus_ = 0;
  std::vector<Scored> best_;  // a heap, with the worst in front
};

// None, and so the candidates' own order, if no request has a dense part.
const ByteCodes& CodesFor(const Placements& placements, Measure measure,
                          std::span<const ScanRequest> requests) {
  static const ByteCodes none;
  const auto is_sparse = [](const ScanRequest& request) { return request.query.dense.empty(); };
  if (std::ranges::all_of(requests, is_sparse)) return none;
  const bool of_factors = measure == Measure::kFactors || placements.embedding_codes.steps.empty();
  return of_factors ? placements.factor_codes : placements.embedding_codes;
}

void ScanBlock(const ByteCodes& codes, std::span<Collector* const> group, size_t first,
               size_t count, MatrixView<float> buffer) {
  if (!codes.steps.empty()) {
    std::array<const QueryCode*, kQueries> queries{};
    for (size_t q = 0; q < group.size(); ++q) queries[q] = &group[q]->code();
    const size_t padded = std::min(kBlock, codes.steps.size() - first);
    codes.Bound({queries.data(), group.size()}, first,
                buffer.Rows(0, group.size()).Columns(0, padded));
  }
  for (size_t q = 0; q < group.size(); ++q) group[q]->OfferBlock(first, buffer.Row(q).first(count));
}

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
  const size_t fitted = space.fitted().counts.size();
  const ByteCodes& codes = CodesFor(space.fitted(), measure, requests);
  std::vector<Collector> collectors;
  collectors.reserve(requests.size());
  for (const ScanRequest& request : requests) {
    collectors.emplace_back(space, names, measure, request, codes);
  }

  Matrix<float> buffer(std::min(kQueries, requests.size()), kBlock);
  std::vector<Collector*> group;
  for (size_t first = 0; first < fitted; first += kBlock) {
    const size_t count = std::min(kBlock, fitted - first);
    for (Collector& collector : collectors) {
      if (collector.EnterBlock(first, count)) group.push_back(&collector);
      if (group.size() == kQueries || (&collector == &collectors.back() && !group.empty())) {
        ScanBlock(codes, group, first, count, buffer.View());
        group.clear();
      }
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
