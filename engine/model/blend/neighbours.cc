#include "engine/model/blend/neighbours.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "engine/linalg/random.h"

namespace rankfold::blend {
namespace {

// Adds the history of each user of `item`, or a window on it, to `sums`.
void AddCooccurrences(const Evidence& evidence, size_t item, Random random, ItemSums& sums) {
  constexpr size_t kAdditions = 200'000;
  const SparseRow<float> users = evidence.by_item.Row(item);
  const SparseView<float> by_user = evidence.ByUser();
  const size_t window = std::clamp<size_t>(kAdditions / (users.size() + 1), 32, 2048);
  for (size_t u = 0; u < users.size(); ++u) {
    const SparseRow<float> row = by_user.Row(users.indices[u]);
    const size_t taken = std::min(window, row.size());
    const size_t first = taken < row.size() ? random.Below(row.size()) : 0;
    const float weight = users.values[u] * static_cast<float>(row.size()) /
                         static_cast<float>(taken) /
                         (evidence.user_degrees[users.indices[u]] + DegreeScale::kDamping);
    const size_t last = std::min(first + taken, row.size());
    sums.Add(weight, row, first, last);
    sums.Add(weight, row, 0, first + taken - last);
  }
}

// The key with `rank` greater ones. A histogram first narrows the search, without branches.
uint64_t KeyAtRank(std::span<const uint64_t> keys, size_t rank) {
  constexpr int kShift = 32 + 23 - 4;  // 16 buckets for each halving of a packed float
  std::array<uint32_t, 256> counts{};
  const uint64_t greatest = std::ranges::max(keys);
  const auto bucket_of = [&](uint64_t key) {
    return std::min<size_t>((greatest - key) >> kShift, counts.size() - 1);
  };
  for (const uint64_t key : keys) ++counts[bucket_of(key)];
  size_t bucket = 0;
  for (; counts[bucket] <= rank; ++bucket) rank -= counts[bucket];
  std::vector<uint64_t> near(counts[bucket] + 1);
  size_t found = 0;
  for (const uint64_t key : keys) {
    near[found] = key;
    found += bucket_of(key) == bucket ? 1 : 0;
  }
  near.pop_back();
  std::ranges::nth_element(near, near.begin() + static_cast<ptrdiff_t>(rank), std::greater<>());
  return near[rank];
}

}  // namespace

void Strongest::Prune() {
  if (count_ <= limit_) return;
  const std::span<const uint64_t> offered(kept_.data(), count_);
  const uint64_t last = KeyAtRank(offered, limit_ - 1);
  size_t count = 0;
  for (const uint64_t key : offered) {
    kept_[count] = key;
    count += key >= last ? 1 : 0;
  }
  count_ = count;
  least_ = std::bit_cast<float>(static_cast<uint32_t>(last >> 32));
}

void Strongest::OfferAll(std::span<const float> values) {
  constexpr size_t kRun = 16;  // most runs have nothing to offer, which vector code sees at once
  size_t item = 0;
  for (; item + kRun <= values.size(); item += kRun) {
    int passing = 0;
    for (size_t i = 0; i < kRun; ++i) passing += values[item + i] < least_ ? 0 : 1;
    for (size_t i = 0; passing > 0 && i < kRun; ++i) Offer(item + i, values[item + i]);
  }
  for (; item < values.size(); ++item) Offer(item, values[item]);
}

SparseVector Strongest::Take() {
  Prune();
  kept_.resize(count_);
  for (uint64_t& packed : kept_) packed = std::rotl(packed ^ 0xffff'ffff, 32);
  if (!std::ranges::is_sorted(kept_)) std::ranges::sort(kept_);
  SparseVector result{std::vector<uint32_t>(kept_.size()), std::vector<float>(kept_.size())};
  for (size_t i = 0; i < kept_.size(); ++i) {
    result.indices[i] = static_cast<uint32_t>(kept_[i] >> 32);
    result.values[i] = std::bit_cast<float>(static_cast<uint32_t>(kept_[i]));
  }
  return result;
}

float LinkNormaliser(float degree) { return 1 / std::sqrt(degree + 3); }

void FinishLinks(SparseVector& links) {
  for (float& value : links.values) value = std::pow(value, 0.7F);
}

size_t LinkLimit(size_t item_entries) {
  return std::clamp<size_t>(60 * item_entries, 1, kMostLinks);
}

void AddLinks(float weight, SparseRow<float> links, std::span<float> scores) {
  for (size_t i = 0; i < links.size(); ++i) scores[links.indices[i]] += weight * links.values[i];
}

SparseMatrix<float> FindNeighbours(const Evidence& evidence, uint64_t seed,
                                   const Context& context) {
  constexpr size_t kBatch = 4096;
  const size_t items = evidence.items();
  std::vector<float> normalisers(items);
  std::ranges::transform(evidence.item_degrees, normalisers.begin(), LinkNormaliser);
  std::vector<ItemSums> sums(context.threads, ItemSums(items));
  const auto link = [&](size_t item, ItemSums& own_sums) {
    AddCooccurrences(evidence, item, Random(seed, item), own_sums);
    Strongest strongest(LinkLimit(evidence.by_item.Row(item).size()));
    own_sums.Drain([&](uint32_t other, float sum) {
      if (other != item) strongest.Offer(other, sum * normalisers[item] * normalisers[other]);
    });
    SparseVector links = strongest.Take();
    FinishLinks(links);
    return links;
  };

  SparseMatrix<float> links{.columns = items};
  size_t most = 0;
  for (size_t item = 0; item < items; ++item) most += LinkLimit(evidence.by_item.Row(item).size());
  links.indices.reserve(most);
  links.values.reserve(most);
  for (size_t first = 0; first < items; first += kBatch) {
    context.Progress("neighbours", static_cast<double>(first) / static_cast<double>(items));
    std::vector<SparseVector> batch(std::min(kBatch, items - first));
    context.ParallelFor(batch.size(), 16, [&](size_t begin, size_t end, int thread) {
      for (size_t i = begin; i < end; ++i) batch[i] = link(first + i, sums[thread]);
    });
    for (const SparseVector& row : batch) {
      links.indices.insert(links.indices.end(), row.indices.begin(), row.indices.end());
      links.values.insert(links.values.end(), row.values.begin(), row.values.end());
      links.EndRow();
    }
  }
  context.Progress("neighbours", 1);
  return links;
}

}  // namespace rankfold::blend
