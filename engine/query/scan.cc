#include "engine/query/scan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "engine/linalg/kernels.h"
#include "engine/query/collector.h"

namespace rankfold {
namespace {

constexpr size_t kBlock = ScanPlan::kBlock;
constexpr size_t kQueries = 8;  // whose bounds for a block stay in the nearest cache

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
  const MatrixView<float> bounds{buffer.data(), group.size(), ScanPlan::WholePanels(count), kBlock};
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
      if (!collector.TakeUnread(first)) group[size++] = &collector;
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

void KeepBest(std::vector<Scored>& list, size_t count) {
  const auto end = list.begin() + static_cast<ptrdiff_t>(std::min(count, list.size()));
  const auto better = [](const Scored& left, const Scored& right) {
    return std::tie(right.score, left.position) < std::tie(left.score, right.position);
  };
  std::nth_element(list.begin(), end, list.end(), better);
  std::sort(list.begin(), end, better);
  list.erase(end, list.end());
}

std::vector<Scored> Greatest(const SparseVector& vector, size_t count,
                             std::span<const Position> excluded) {
  std::vector<Scored> list;
  float least = -std::numeric_limits<float>::infinity();
  for (size_t i = 0; (i = NextAtLeast(vector.values, i, least)) < vector.values.size(); ++i) {
    if (std::ranges::binary_search(excluded, vector.indices[i])) continue;
    list.push_back({vector.indices[i], vector.values[i]});
    if (list.size() < 3 * count) continue;
    KeepBest(list, count);
    least = std::nextafter(list.back().score, std::numeric_limits<float>::infinity());
  }
  KeepBest(list, count);
  return list;
}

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

std::vector<Scored> ScanAmong(const Space& space, const LiveNames& names, Measure measure,
                              const ScanRequest& request, std::span<const Position> candidates) {
  const ByteCodes none;
  const ScanPlan plan(space, measure, request, none);
  const Precedes precedes = [&](Position left, Position right) {
    return names.IdPrecedes(left, right);
  };
  Collector collector(plan, precedes);
  for (const Position candidate : candidates) collector.Offer(candidate);
  return collector.Finish();
}

std::vector<std::vector<Scored>> ScanFitted(const Space& space, const Precedes& precedes,
                                            Measure measure, std::span<const ScanRequest> requests,
                                            const Context& context) {
  if (requests.empty()) return {};
  const size_t fitted = space.fitted().counts.size();
  const ByteCodes& codes = CodesFor(space.fitted(), measure, requests);
  std::vector<ScanPlan> plans;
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
