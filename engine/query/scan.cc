#include "engine/query/scan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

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

size_t WholePanels(size_t count) {
  return (count + ByteCodes::kPanel - 1) / ByteCodes::kPanel * ByteCodes::kPanel;
}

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

std::vector<float> ScaledQuery(const Space& space, Measure measure, const ScanRequest& request) {
  std::vector<float> scaled(Scanned(space, measure).width);
  Axpy(measure == Measure::kSimilarity ? request.scale : 1.0F, request.query.dense, scaled);
  return scaled;
}

// What rounding can add to a score beyond its bound.
float MarginOf(const Space& space, Measure measure, const ScanRequest& request) {
  const Query& query = request.query;
  const float length = std::sqrt(Dot(query.dense, query.dense));
  // No candidate's embedding is longer than 1 after its scale.
  float size =
      length * (measure == Measure::kSimilarity ? request.scale : Scanned(space, measure).longest);
  size *= static_cast<float>(query.dense.size()) + 4;
  size += 4 * (LargestSize(query.bonus.values) + std::abs(query.offset));
  const float margin = size * std::numeric_limits<float>::epsilon() + 2 * query.noise +
                       std::numeric_limits<float>::min();
  if (!std::isfinite(margin)) throw InputError("the query's values are too large to score");
  return margin;
}

// One request, in the terms of the codes and their slots.
struct Plan {
  Plan(const Space& scanned, Measure how, const ScanRequest& asked, const ByteCodes& bytes)
      : space(scanned),
        measure(how),
        request(asked),
        codes(bytes),
        margin(MarginOf(space, measure, request)),
        scaled(ScaledQuery(space, measure, request)),
        code(scaled),
        order(codes.order.Read()),
        slotted_bonus(BySlot(request.query.bonus, codes.slots.Read())) {
    const size_t fitted = space.fitted().counts.size();
    const std::span<const uint32_t> slots = codes.slots.Read();
    excluded.resize((fitted + kBlock - 1) / kBlock * (kBlock / 64));
    for (const Position position : request.excluded) {
      if (position >= fitted) break;
      const size_t slot = slots.empty() ? position : slots[position];
      excluded[slot / 64] |= uint64_t{1} << slot % 64;
    }
  }

  const SparseVector& Bonus() const { return order.empty() ? request.query.bonus : slotted_bonus; }
  bool Excludes(size_t slot) const { return (excluded[slot / 64] >> slot % 64 & 1) != 0; }

  // At least the dense part of any score from slot `first` on.
  double Reach(size_t first) const {
    const bool is_unit = measure == Measure::kSimilarity || request.query.dense.empty();
    return is_unit ? code.length : codes.Reach(code, first);
  }

  const Space& space;
  Measure measure;
  const ScanRequest& request;
  const ByteCodes& codes;
  float margin;
  std::vector<float> scaled;
  QueryCode code;
  std::span<const uint32_t> order;
  SparseVector slotted_bonus;
  std::vector<uint64_t> excluded;  // a bit for each slot
};

// One request's best candidates so far. Blocks of slots come to it in order.
class Collector {
 public:
  Collector(const Plan& plan, const Precedes& precedes)
      : plan_(plan), request_(plan.request), better_{precedes}, least_(request_.min_score) {
    best_.reserve(std::min(request_.top, kBlock));
    for (const Position lead : request_.leads) Offer(lead);
    best_.clear();
  }

  const QueryCode& code() const { return plan_.code; }

  // An empty list, for other blocks, that takes nothing worse than this one does.
  Collector Branch() const {
    Collector branch = *this;
    branch.best_.clear();
    return branch;
  }

  void Offer(Position candidate) {
    if (!std::ranges::binary_search(request_.excluded, candidate)) Consider(candidate);
  }

  void Keep(const Scored& scored) {
    if (!(scored.score >= least_)) return;
    if (best_.size() == request_.top) {
      if (best_.empty() || !better_(scored, best_.front())) return;
      std::pop_heap(best_.begin(), best_.end(), better_);
      best_.pop_back();
    }
    best_.push_back(scored);
    std::push_heap(best_.begin(), best_.end(), better_);
    if (best_.size() == request_.top) least_ = best_.front().score;
  }

  // Whether a candidate without a bonus, in slot `first` or later, could enter the list.
  bool Reaches(size_t first) const { return plan_.Reach(first) >= Threshold(); }
  bool MayReadBlocksAt(size_t first) const {
    const size_t blocks = plan_.space.fitted().counts.size() / kBlock;
    return Reaches(first) || plan_.Bonus().indices.size() > kFewInBlock * blocks;
  }
  bool IsDoneAt(size_t first) const {
    return end_bonus_ == plan_.Bonus().indices.size() && !Reaches(first);
  }

  // Moves to a block. Returns whether its codes must be read, and else deals with it here.
  bool EnterBlock(size_t first, size_t count) {
    const SparseVector& bonus = plan_.Bonus();
    first_bonus_ = FirstBonusFrom(first);
    end_bonus_ = FirstBonusFrom(first + count);
    if (Reaches(first)) return true;
    // Only a bonus can lift a candidate into the list. A few such are quicker to score alone.
    const auto values = std::span(bonus.values).first(end_bonus_);
    const auto needed = static_cast<float>(Threshold() - plan_.Reach(first));
    std::array<uint32_t, kFewInBlock> slots{};
    size_t lifted = 0;
    for (size_t b = NextAtLeast(values, first_bonus_, needed); b < end_bonus_;
         b = NextAtLeast(values, b + 1, needed)) {
      if (lifted == slots.size()) return true;
      if (!plan_.Excludes(bonus.indices[b])) slots[lifted++] = bonus.indices[b];
    }
    for (const uint32_t slot : std::span(slots).first(lifted)) ConsiderSlot(slot);
    return false;
  }

  // Takes bounds on the products with the block that was entered last.
  void OfferBlock(size_t first, std::span<float> bounds) {
    CompleteBounds(first, bounds);
    // Taking the best first, until the list is full, spares many that would only pass through it.
    for (size_t tries = request_.top <= kShortList ? 2 * request_.top : 0;
         first == 0 && tries > 0 && best_.size() < request_.top; --tries) {
      const size_t i = NextAtLeast(bounds, 0, std::max(Largest(bounds), Threshold()));
      if (i == bounds.size()) return;
      bounds[i] = kStruck;
      ConsiderSlot(i);
    }
    size_t considered = 0;
    for (size_t i = 0; (i = NextAtLeast(bounds, i, Threshold())) < bounds.size(); ++i) {
      ConsiderSlot(first + i);
      if (++considered == kFewInBlock && !request_.query.dense.empty()) Tighten(first, bounds);
    }
  }

  std::vector<Scored> Finish() {
    std::sort_heap(best_.begin(), best_.end(), better_);
    return std::move(best_);
  }

 private:
  static constexpr size_t kFewInBlock = 6;
  static constexpr size_t kShortList = 32;
  static constexpr float kStruck = -std::numeric_limits<float>::infinity();  // below any Threshold

  struct Better {
    const Precedes& precedes;
    bool operator()(const Scored& left, const Scored& right) const {
      if (left.score != right.score) return left.score > right.score;
      return precedes(left.position, right.position);
    }
  };

  float Threshold() const {
    return std::max(least_ - request_.query.offset - plan_.margin,
                    std::numeric_limits<float>::lowest());
  }

  // `slot` starts a block that is not before the current one's end, or ends the fitted ones.
  size_t FirstBonusFrom(size_t slot) const {
    const std::vector<uint32_t>& slots = plan_.Bonus().indices;
    if (end_bonus_ == slots.size() || slots[end_bonus_] >= slot) return end_bonus_;
    // The next block has at most kBlock of them, and those lie in few cache lines.
    const bool is_near = end_bonus_ + kBlock < slots.size() && slots[end_bonus_ + kBlock] >= slot;
    const auto rest = std::span(slots).subspan(end_bonus_, is_near ? kBlock : std::dynamic_extent);
    const auto is_before = [&](uint32_t other) { return other < slot; };
    return end_bonus_ + (std::ranges::partition_point(rest, is_before) - rest.begin());
  }

  // Turns bounds on products into bounds on scores, but for the offset.
  void CompleteBounds(size_t first, std::span<float> bounds) const {
    if (request_.query.dense.empty()) {
      std::ranges::fill(bounds, 0.0F);
    } else {
      ApplyScales(first, bounds);
    }
    const SparseVector& bonus = plan_.Bonus();
    for (size_t b = first_bonus_; b < end_bonus_; ++b) {
      bounds[bonus.indices[b] - first] += bonus.values[b];
    }
    for (size_t start = 0; start < kBlock; start += 64) {
      for (uint64_t bits = plan_.excluded[(first + start) / 64]; bits != 0; bits &= bits - 1) {
        bounds[start + std::countr_zero(bits)] = kStruck;
      }
    }
  }

  void Tighten(size_t first, std::span<float> bounds) {
    if (!correction_) correction_ = plan_.code.Correction(plan_.scaled);
    const QueryCode* code = &*correction_;
    alignas(64) std::array<float, kBlock> buffer;
    plan_.codes.Bound({&code, 1}, first, {buffer.data(), 1, WholePanels(bounds.size()), kBlock});
    const std::span<float> changes = std::span(buffer).first(bounds.size());
    ApplyScales(first, changes);
    Axpy(1.0F, changes, bounds);
  }

  void ApplyScales(size_t first, std::span<float> products) const {
    if (plan_.measure != Measure::kSimilarity) return;
    ScaleEach(plan_.space.fitted().scales.Read(first, products.size()), products);
  }

  void ConsiderSlot(size_t slot) {
    const Position candidate = plan_.order.empty() ? slot : plan_.order[slot];
    if (!plan_.space.IsFolded(candidate)) Consider(candidate);
  }

  void Consider(Position candidate) {
    if (!request_.allows(candidate)) return;
    Keep({candidate, Score(plan_.space, plan_.measure, request_, candidate)});
  }

  const Plan& plan_;
  const ScanRequest& request_;
  Better better_;
  float least_;             // no lower score can be in the list
  size_t first_bonus_ = 0;  // those of the current block
  size_t end_bonus_ = 0;
  std::optional<QueryCode> correction_;  // made on first use
  std::vector<Scored> best_;             // a heap, with the worst in front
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
               size_t count) {
  alignas(64) std::array<float, kQueries * kBlock> buffer;
  const MatrixView<float> bounds{buffer.data(), group.size(), WholePanels(count), kBlock};
  if (!codes.steps.empty()) {
    std::array<const QueryCode*, kQueries> queries{};
    for (size_t q = 0; q < group.size(); ++q) queries[q] = &group[q]->code();
    codes.Bound({queries.data(), group.size()}, first, bounds);
  }
  for (size_t q = 0; q < group.size(); ++q) group[q]->OfferBlock(first, bounds.Row(q).first(count));
}

void ScanSlots(const ByteCodes& codes, std::span<Collector> collectors, size_t begin, size_t end) {
  std::array<Collector*, kQueries> group{};
  bool done = false;
  for (size_t first = begin; first < end && !done; first += kBlock) {
    const size_t count = std::min(kBlock, end - first);
    size_t size = 0;
    done = true;
    for (Collector& collector : collectors) {
      if (collector.IsDoneAt(first)) continue;
      done = false;
      if (collector.EnterBlock(first, count)) group[size++] = &collector;
      if (size == kQueries) ScanBlock(codes, {group.data(), std::exchange(size, 0)}, first, count);
    }
    if (size > 0) ScanBlock(codes, {group.data(), size}, first, count);
  }
}

// One core cannot draw all of the memory's bandwidth. The start is read alone, since it often shows
// that the rest need not be read.
void ScanOnThreads(const ByteCodes& codes, Collector& collector, size_t end,
                   const Context& context) {
  constexpr size_t kPartBytes = 512 << 10;
  const size_t width = codes.bytes.size() / codes.steps.size();
  const size_t part = (kPartBytes / (width * kBlock) + 1) * kBlock;
  const size_t start = std::min(end, part);
  ScanSlots(codes, {&collector, 1}, 0, start);
  if (8 * part >= end || !collector.MayReadBlocksAt(8 * part)) {
    return ScanSlots(codes, {&collector, 1}, start, end);
  }
  std::vector<Collector> branches(context.threads, collector.Branch());
  context.ParallelFor(end - start, part, [&](size_t first, size_t last, int thread) {
    ScanSlots(codes, {&branches[thread], 1}, start + first, start + last);
  });
  for (Collector& branch : branches) {
    for (const Scored& scored : branch.Finish()) collector.Keep(scored);
  }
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

std::vector<std::vector<Scored>> ScanFitted(const Space& space, const Precedes& precedes,
                                            Measure measure, std::span<const ScanRequest> requests,
                                            const Context& context) {
  if (requests.empty()) return {};
  const size_t fitted = space.fitted().counts.size();
  const ByteCodes& codes = CodesFor(space.fitted(), measure, requests);
  std::vector<Plan> plans;
  std::vector<Collector> collectors;
  plans.reserve(requests.size());
  collectors.reserve(requests.size());
  for (const ScanRequest& request : requests) {
    collectors.emplace_back(plans.emplace_back(space, measure, request, codes), precedes);
  }
  if (requests.size() == 1 && context.threads > 1 && !codes.bytes.empty()) {
    ScanOnThreads(codes, collectors[0], fitted, context);
  } else {
    ScanSlots(codes, collectors, 0, fitted);
  }

  std::vector<std::vector<Scored>> lists;
  lists.reserve(collectors.size());
  for (Collector& collector : collectors) lists.push_back(collector.Finish());
  return lists;
}

}  // namespace rankfold
