// One request of a scan, in the terms of the byte codes and their slots. Only scan.cc includes it.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "engine/base/error.h"
#include "engine/linalg/kernels.h"
#include "engine/query/scan.h"
#include "engine/query/scan_kernels.h"

namespace rankfold {

// Borrows what it is given. It does not change, so threads share it.
class ScanPlan {
 public:
  // Slots are taken in blocks of this many, whose codes stay in the nearest caches.
  static constexpr size_t kBlock = 8 * ByteCodes::kPanel;

  static size_t WholePanels(size_t count) {
    return (count + ByteCodes::kPanel - 1) / ByteCodes::kPanel * ByteCodes::kPanel;
  }

  ScanPlan(const Space& scanned, Measure how, const ScanRequest& asked, const ByteCodes& bytes)
      : space(scanned),
        measure(how),
        request(asked),
        codes(bytes),
        margin(Margin()),
        code(ScaledQuery(), codes.heavy_column),
        order(codes.order.Read()),
        fitted(space.fitted().counts.size()),
        excluded_(blocks() * kBlock / 64) {
    const std::span<const uint32_t> slots = codes.slots.Read();
    for (const Position position : request.excluded) {
      if (position >= fitted) break;
      const size_t slot = slots.empty() ? position : slots[position];
      excluded_[slot / 64] |= uint64_t{1} << slot % 64;
    }
    if (request.query.bonus.indices.empty()) return;
    slots.empty() ? FindBonuses() : MoveBonuses(slots);
  }

  size_t blocks() const { return (fitted + kBlock - 1) / kBlock; }

  // These two take the first slot of a block.
  size_t BonusesFrom(size_t first) const {
    return starts_.empty() ? 0 : starts_[blocks()] - starts_[first / kBlock];
  }
  // By their slots, in no set order.
  SparseRow<float> BonusesOfBlock(size_t first) const {
    if (starts_.empty()) return {};
    const SparseRow<float> all = (order.empty() ? request.query.bonus : moved_).View();
    const size_t start = starts_[first / kBlock];
    const size_t count = starts_[first / kBlock + 1] - start;
    return {all.indices.subspan(start, count), all.values.subspan(start, count)};
  }

  // A bit for each of the 64 slots around this one.
  uint64_t ExcludedAround(size_t slot) const { return excluded_[slot / 64]; }
  bool Excludes(size_t slot) const { return (ExcludedAround(slot) >> slot % 64 & 1) != 0; }

  // At least the dense part of any score from slot `first` on. No candidate's embedding is longer
  // than 1 after its scale.
  double Reach(size_t first) const {
    const bool is_unit = measure == Measure::kSimilarity || request.query.dense.empty();
    return is_unit ? code.length : codes.Reach(code, first);
  }

  const Space& space;
  const Measure measure;
  const ScanRequest& request;
  const ByteCodes& codes;
  const float margin;  // what rounding can add to a score beyond its bound
  const QueryCode code;
  const std::span<const uint32_t> order;
  const size_t fitted;

 private:
  const Vectors& Scanned() const {
    return measure == Measure::kFactors ? space.fitted().factors : space.fitted().Embedding();
  }

  std::vector<float> ScaledQuery() const {
    std::vector<float> query(Scanned().width);
    Axpy(measure == Measure::kSimilarity ? request.scale : 1.0F, request.query.dense, query);
    return query;
  }

  float Margin() const {
    const Query& query = request.query;
    float size = std::sqrt(Dot(query.dense, query.dense));
    size *= measure == Measure::kSimilarity ? request.scale : Scanned().longest;
    size *= static_cast<float>(query.dense.size()) + 4;
    size += 4 * (LargestSize(query.bonus.values) + std::abs(query.offset));
    size = size * std::numeric_limits<float>::epsilon() + 2 * query.noise +
           std::numeric_limits<float>::min();
    if (!std::isfinite(size)) throw InputError("the query's values are too large to score");
    return size;
  }

  // Where slots are positions.
  void FindBonuses() {
    const std::span<const Position> positions = request.query.bonus.indices;
    starts_.resize(blocks() + 1);
    for (size_t block = 0; block < blocks(); ++block) {
      const size_t start = starts_[block];
      const auto near = positions.subspan(start, std::min(kBlock, positions.size() - start));
      const size_t end = std::min(fitted, (block + 1) * kBlock);
      starts_[block + 1] = start + (std::ranges::lower_bound(near, end) - near.begin());
    }
  }

  void MoveBonuses(std::span<const uint32_t> slots) {
    const SparseRow<float> bonus = request.query.bonus.View();
    const size_t count = std::ranges::lower_bound(bonus.indices, fitted) - bonus.indices.begin();
    // Shifted by one block, so that placing the bonuses leaves each block's start in its place.
    starts_.resize(blocks() + 2);
    for (size_t i = 0; i < count; ++i) ++starts_[slots[bonus.indices[i]] / kBlock + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    moved_ = {std::vector<uint32_t>(count), std::vector<float>(count)};
    for (size_t i = 0; i < count; ++i) {
      const uint32_t slot = slots[bonus.indices[i]];
      const uint32_t place = starts_[slot / kBlock + 1]++;
      moved_.indices[place] = slot;
      moved_.values[place] = bonus.values[i];
    }
  }

  std::vector<uint64_t> excluded_;
  std::vector<uint32_t> starts_;  // of each block's bonuses; empty if there are none
  SparseVector moved_;
};

}  // namespace rankfold
