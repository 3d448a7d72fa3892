#include "engine/model/blend/neighbours.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "engine/linalg/distributed.h"

namespace rankfold::blend {
namespace {

// The most entries that one user of the item adds.
size_t HistoryWindow(size_t item_entries) {
  constexpr size_t kAdditions = 200'000;
  return std::clamp<size_t>(kAdditions / (item_entries + 1), 32, 2048);
}

// A short history takes less time to add than to find in memory.
[[gnu::always_inline]] inline void FetchUsersAhead(const Evidence& evidence,
                                                   std::span<const uint32_t> users) {
  constexpr size_t kAhead = 4;
  const SparseMatrix<double>& matrix = evidence.dataset->matrix;
  const uint32_t far = users[std::min(2 * kAhead, users.size() - 1)];
  __builtin_prefetch(&matrix.offsets[far]);
  __builtin_prefetch(&evidence.user_degrees[far]);
  const uint32_t near = users[std::min(kAhead, users.size() - 1)];
  for (const uint64_t entry : {matrix.offsets[near], matrix.offsets[near + 1] - 1}) {
    __builtin_prefetch(&matrix.indices[entry]);
    __builtin_prefetch(&evidence.strengths[entry]);
  }
}

// Adds the history of each of this process's users of `item`, or a window on it, to `sums`.
void AddCooccurrences(const Evidence& evidence, size_t item, uint64_t seed, ItemSums& sums) {
  Random random(seed, item + evidence.team().process() * evidence.items());
  const SparseRow<float> users = evidence.by_item.Row(item);
  const SparseView<float> by_user = evidence.ByUser();
  const size_t window = HistoryWindow(evidence.item_entries[item]);
  for (size_t u = 0; u < users.size(); ++u) {
    FetchUsersAhead(evidence, users.indices.subspan(u));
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

class NeighbourSearch {
 public:
  NeighbourSearch(const Evidence& evidence, uint64_t seed, const Context& context)
      : evidence_(evidence),
        seed_(seed),
        context_(context),
        team_(*context.team),
        most_partial_sums_(size_t{1'000'000} * team_.Least(context.threads)),
        normalisers_(evidence.items()),
        sums_(context.threads, ItemSums(evidence.items())) {
    std::ranges::transform(evidence.item_degrees, normalisers_.begin(), LinkNormaliser);
  }

  // Appends the rows of some more items to `links`.
  void AddBatch(SparseMatrix<float>& links) {
    const size_t first = links.rows();
    const Shares owners = Shares::Even(team_, BatchSize(first));
    const std::vector<SparseMatrix<float>> others =
        DealParts(PartialSums(first, owners).View(), owners);
    std::vector<SparseVector> rows(owners.total());
    context_.ParallelFor(owners.count(), 4, [&](size_t begin, size_t end, int thread) {
      for (size_t i = begin; i < end; ++i) {
        const size_t item = first + owners.first() + i;
        AddCooccurrences(evidence_, item, seed_, sums_[thread]);
        for (const SparseMatrix<float>& other : others) {
          if (other.rows() > 0) sums_[thread].Add(1, other.Row(i), 0, other.Row(i).size());
        }
        rows[owners.first() + i] = Link(item, sums_[thread]);
      }
    });
    AppendEverywhere(rows, owners, links);
  }

 private:
  // Limits the partial sums that are under way at once.
  size_t BatchSize(size_t first) const {
    const size_t items = evidence_.items();
    const size_t most = std::min(4096 * team_.size(), items - first);
    size_t size = 0;
    for (size_t sums = 0; size < most && sums < most_partial_sums_; ++size) {
      const size_t entries = evidence_.item_entries[first + size];
      const size_t each = std::min(items, entries * HistoryWindow(entries) / team_.size());
      sums += each * (team_.size() - 1) / team_.size();
    }
    return size;
  }

  // What this process's users add to the items of the batch that other processes own.
  SparseMatrix<float> PartialSums(size_t first, const Shares& owners) {
    std::vector<SparseVector> rows(owners.total());
    context_.ParallelFor(rows.size(), 4, [&](size_t begin, size_t end, int thread) {
      for (size_t i = begin; i < end; ++i) {
        if (owners.Owns(i)) continue;
        AddCooccurrences(evidence_, first + i, seed_, sums_[thread]);
        rows[i] = sums_[thread].Take();
      }
    });
    SparseMatrix<float> partial;
    for (const SparseVector& row : rows) {
      partial.indices.insert(partial.indices.end(), row.indices.begin(), row.indices.end());
      partial.values.insert(partial.values.end(), row.values.begin(), row.values.end());
      partial.EndRow();
    }
    return partial;
  }

  SparseVector Link(size_t item, ItemSums& sums) const {
    Strongest strongest(LinkLimit(evidence_.item_entries[item]));
    sums.Drain([&](uint32_t other, float sum) {
      if (other != item) strongest.Offer(other, sum * normalisers_[item] * normalisers_[other]);
    });
    SparseVector links = strongest.Take();
    FinishLinks(links);
    return links;
  }

  // Each process has filled the `rows` that it owns.
  void AppendEverywhere(const std::vector<SparseVector>& rows, const Shares& owners,
                        SparseMatrix<float>& links) const {
    std::vector<uint32_t> lengths;
    for (const SparseVector& row : rows) lengths.push_back(row.indices.size());
    const Shares entries =
        Shares::Counted(team_, std::accumulate(lengths.begin(), lengths.end(), size_t{0}));
    owners.Fill(lengths);
    const size_t start = links.indices.size();
    for (size_t i = 0; i < rows.size(); ++i) {
      links.indices.insert(links.indices.end(), rows[i].indices.begin(), rows[i].indices.end());
      links.values.insert(links.values.end(), rows[i].values.begin(), rows[i].values.end());
      links.offsets.push_back(links.offsets.back() + lengths[i]);
      links.indices.resize(links.offsets.back());
      links.values.resize(links.offsets.back());
    }
    entries.Fill(std::span(links.indices).subspan(start));
    entries.Fill(std::span(links.values).subspan(start));
  }

  const Evidence& evidence_;
  uint64_t seed_;
  const Context& context_;
  const Team& team_;
  size_t most_partial_sums_;
  std::vector<float> normalisers_;
  std::vector<ItemSums> sums_;  // for each thread
};

}  // namespace

SparseVector ItemSums::Take() {
  SparseVector taken{std::vector<uint32_t>(count_), std::vector<float>(count_)};
  size_t next = 0;
  Drain([&](uint32_t item, float sum) {
    taken.indices[next] = item;
    taken.values[next++] = sum;
  });
  return taken;
}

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
  const size_t items = evidence.items();
  SparseMatrix<float> links{.columns = items};
  size_t most = 0;
  for (const uint32_t entries : evidence.item_entries) most += LinkLimit(entries);
  links.indices.reserve(most);
  links.values.reserve(most);
  NeighbourSearch search(evidence, seed, context);
  while (links.rows() < items) {
    context.Progress("neighbours", static_cast<double>(links.rows()) / static_cast<double>(items));
    search.AddBatch(links);
  }
  context.Progress("neighbours", 1);
  return links;
}

}  // namespace rankfold::blend
