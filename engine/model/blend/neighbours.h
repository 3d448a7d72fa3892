// Each item's strongest neighbours. Items i and j are linked with the strength
//
//   (sum over users of R(u, i) R(u, j) / Du(u) / sqrt((d(i) + 3) (d(j) + 3)))^0.7
//
// where d is an item's degree. The power lets several weak links outweigh one strong one.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/kernels.h"
#include "engine/model/blend/evidence.h"

namespace rankfold::blend {

inline constexpr size_t kMostLinks = 300;

// Adds up positive numbers by item, in time that follows the additions and not the items.
class ItemSums {
 public:
  explicit ItemSums(size_t items)
      : sums_(items), touched_(items + kGatherSlack), gathered_(items + kGatherSlack) {}

  // Adds weight times the entries of `row` from `begin` up to `end`.
  void Add(float weight, SparseRow<float> row, size_t begin, size_t end) {
    size_t count = count_;
    for (size_t e = begin; e < end; ++e) {
      const uint32_t item = row.indices[e];
      touched_[count] = item;
      count += std::bit_cast<uint32_t>(sums_[item]) == 0 ? 1 : 0;
      sums_[item] += weight * row.values[e];
    }
    count_ = count;
  }
  // Calls visit(item, sum) for each, and forgets them.
  void Drain(auto&& visit) {
    // In the order of positions where that costs little, which spares a sort later.
    if (sums_.size() < 64 * count_) GatherNonZeros(sums_, touched_.data(), gathered_.data());
    for (const uint32_t item : std::span(touched_).first(count_)) {
      visit(item, sums_[item]);
      sums_[item] = 0;
    }
    count_ = 0;
  }
  // The same, as a vector whose indices need not rise.
  SparseVector Take();

 private:
  std::vector<float> sums_;
  std::vector<uint32_t> touched_;
  std::vector<float> gathered_;
  size_t count_ = 0;
};

// Keeps the `limit` items with the greatest values above 0; of equal ones, the first in position.
class Strongest {
 public:
  explicit Strongest(size_t limit) : limit_(limit), kept_(4 * limit + 256) {}

  // Has no branch on the value, which a processor could not predict.
  void Offer(uint32_t item, float value) {
    kept_[count_] = Pack(item, value);
    count_ += value >= least_ ? 1 : 0;
    if (count_ == kept_.size()) Prune();
  }
  // Offers each item with the value at its position.
  void OfferAll(std::span<const float> values);
  // Ends its use.
  SparseVector Take();

 private:
  // Positive floats are ordered as their bits are.
  static uint64_t Pack(uint32_t item, float value) {
    return uint64_t{std::bit_cast<uint32_t>(value)} << 32 | ~item;
  }
  void Prune();

  size_t limit_;
  float least_ = std::numeric_limits<float>::min();
  std::vector<uint64_t> kept_;  // the first count_, in the order of offering
  size_t count_ = 0;
};

// What each of its two items multiplies a link by, before the power.
float LinkNormaliser(float degree);
// Raises normalised sums to the power.
void FinishLinks(SparseVector& links);
// Little evidence earns few links, so that their number follows the entries.
size_t LinkLimit(size_t item_entries);

// scores += weight links.
void AddLinks(float weight, SparseRow<float> links, std::span<float> scores);

// A row for each item. Long histories contribute a seeded, reweighted part. In a team, the items go
// in batches, of which each process owns a range. The others send it their users' partial sums.
SparseMatrix<float> FindNeighbours(const Evidence& evidence, uint64_t seed, const Context& context);

}  // namespace rankfold::blend
