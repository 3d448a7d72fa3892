// One request's best candidates so far in a scan. Only scan.cc includes it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "engine/query/scan_plan.h"

namespace rankfold {

// Borrows what it is given. Blocks go by their first slot.
class Collector {
 public:
  Collector(const ScanPlan& plan, const Precedes& precedes)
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
    return Reaches(first) || plan_.BonusesFrom(first) > kFewInBlock * plan_.blocks();
  }
  bool IsDoneAt(size_t first) const { return plan_.BonusesFrom(first) == 0 && !Reaches(first); }

  // Deals with a block without its codes, if only a bonus can lift a candidate into the list, and
  // few do. Returns whether it did.
  bool TakeUnread(size_t first) {
    if (Reaches(first)) return false;
    const SparseRow<float> bonus = plan_.BonusesOfBlock(first);
    const auto needed = static_cast<float>(Threshold() - plan_.Reach(first));
    std::array<size_t, kFewInBlock> slots{};
    size_t count = 0;
    for (size_t i = 0; (i = NextAtLeast(bonus.values, i, needed)) < bonus.size(); ++i) {
      if (count == slots.size()) return false;
      if (!plan_.Excludes(bonus.indices[i])) slots[count++] = bonus.indices[i];
    }
    for (const size_t slot : std::span(slots).first(count)) ConsiderSlot(slot);
    return true;
  }

  // Takes bounds on the products with a block.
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
    for (size_t i = 0; (i = NextAtLeast(bounds, i, Threshold())) < bounds.size();) {
      const size_t start = i / kPanel * kPanel;
      i = std::min(start + kPanel, bounds.size());
      OfferPanel(first + start, bounds.subspan(start, i - start));
    }
  }

  std::vector<Scored> Finish() {
    std::sort_heap(best_.begin(), best_.end(), better_);
    return std::move(best_);
  }

 private:
  static constexpr size_t kBlock = ScanPlan::kBlock;
  static constexpr size_t kPanel = ByteCodes::kPanel;
  // Scoring these costs about as much as reading a block's codes.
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

  // Its codes are in the nearest cache, so a second product with them costs less than one score.
  void OfferPanel(size_t first, std::span<float> bounds) {
    if (!request_.query.dense.empty()) Tighten(first, bounds);
    for (size_t i = 0; (i = NextAtLeast(bounds, i, Threshold())) < bounds.size(); ++i) {
      ConsiderSlot(first + i);
    }
  }

  // Turns bounds on products into bounds on scores, but for the offset.
  void CompleteBounds(size_t first, std::span<float> bounds) const {
    if (request_.query.dense.empty()) {
      std::ranges::fill(bounds, 0.0F);
    } else {
      ApplyScales(first, bounds);
    }
    const SparseRow<float> bonus = plan_.BonusesOfBlock(first);
    for (size_t b = 0; b < bonus.size(); ++b) bounds[bonus.indices[b] - first] += bonus.values[b];
    for (size_t start = 0; start < kBlock; start += 64) {
      for (uint64_t bits = plan_.ExcludedAround(first + start); bits != 0; bits &= bits - 1) {
        bounds[start + std::countr_zero(bits)] = kStruck;
      }
    }
  }

  void Tighten(size_t first, std::span<float> bounds) {
    if (!correction_) correction_ = plan_.code.Correction();
    const QueryCode* code = &*correction_;
    alignas(64) std::array<float, kPanel> buffer;
    plan_.codes.Bound({&code, 1}, first, {buffer.data(), 1, kPanel, kPanel});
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

  const ScanPlan& plan_;
  const ScanRequest& request_;
  Better better_;
  float least_;                          // no lower score can be in the list
  std::optional<QueryCode> correction_;  // made on first use
  std::vector<Scored> best_;             // a heap, with the worst in front
};

}  // namespace rankfold
