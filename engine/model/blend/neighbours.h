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
#include "engine/model/blend/evidence.h"

namespace rankfold::blend {

inline constexpr size_t kMostLinks = 300;

// Adds up positive numbers by item, in time that follows the additions and not the items.
class ItemSums {
 public:
  explicit ItemSums(size_t items) : sums_(items), touched_(items + 1) {}

  void Add(uint32_t item, float value) {
    touched_[count_] = item;
    count_ += sums_[item] == 0 ? 1 : 0;
    sums_[item] += value;
  }
  // Calls visit(item, sum) for each, in the order of first addition, and forgets them.
  void Drain(auto&& visit) {
    for (const uint32_t item : std::span(touched_).first(count_)) {
      visit(item, sums_[item]);
      sums_[item] = 0;
    }
    count_ = 0;
  }

 private:
  std::vector<float> sums_;
  std::vector<uint32_t> touched_;
  size_t count_ = 0;
};

// Keeps the `limit` items with the greatest values above 0; of equal ones, the first in position.
class Strongest {
 public:
  explicit Strongest(size_t limit) : limit_(limit) {}

  void Offer(uint32_t item, float value) {
    if (value < least_) return;
    kept_.push_back(Pack(item, value));
    if (kept_.size() == 3 * limit_) Prune();
  }
  // Offers each item with the value at its position.
  void OfferAll(std::span<const float> values);
  SparseVector Take();

 private:
  // Positive floats are ordered as their bits are.
  static uint64_t Pack(uint32_t item, float value) {
    return uint64_t{std::bit_cast<uint32_t>(value)} << 32 | ~item;
  }
  void Prune();

  size_t limit_;
  float least_ = std::numeric_limits<float>::min();
  std::vector<uint64_t> kept_;
};

// What each of its two items multiplies a link by, before the power.
float LinkNormaliser(float degree);
// Raises normalised sums to the power.
void FinishLinks(SparseVector& links);
// Little evidence earns few links, so that their number follows the entries.
size_t LinkLimit(size_t item_entries);

// scores += weight links.
void AddLinks(float weight, SparseRow<float> links, std::span<float> scores);

// A row for each item. Long histories contribute a seeded, reweighted part.
SparseMatrix<float> FindNeighbours(const Evidence& evidence, uint64_t seed, const Context& context);

}  // namespace rankfold::blend
