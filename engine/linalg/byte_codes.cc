#include "engine/linalg/byte_codes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/linalg/byte_codes.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Integers = hn::Vec<hn::ScalableTag<int32_t>>;

// Adds to each lane of `sum` the products of its four unsigned and four signed bytes. Highway has
// no such operation. Pairs of products fit 16 bits because the signed bytes stay within 63.
HWY_INLINE Integers AddByteProducts(Integers sum, Integers stored, Integers query) {
#if HWY_TARGET <= HWY_AVX3_DL
  // Highway 1.0.3 checks the processor for this instruction, but does not enable its intrinsic.
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(stored.raw), "v"(query.raw));
  return sum;
#elif HWY_TARGET == HWY_AVX3
  const __m512i pairs = _mm512_maddubs_epi16(stored.raw, query.raw);
  return hn::Add(sum, Integers{_mm512_madd_epi16(pairs, _mm512_set1_epi16(1))});
#elif HWY_TARGET == HWY_AVX2
  const __m256i pairs = _mm256_maddubs_epi16(stored.raw, query.raw);
  return hn::Add(sum, Integers{_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))});
#else
  const Integers low_byte = hn::Set(hn::ScalableTag<int32_t>(), 0xFF);
  for (int shift = 0; shift < 32; shift += 8) {
    sum = hn::Add(sum, hn::Mul(hn::And(hn::ShiftRightSame(stored, shift), low_byte),
                               hn::ShiftRight<24>(hn::ShiftLeftSame(query, 24 - shift))));
  }
  return sum;
#endif
}

constexpr size_t kVectors = 4;

// Asks for the next kVectors vectors of elements. A lone query waits for memory,
// and the processor does not look past the end of a page by itself.
HWY_INLINE void FetchAhead(const auto* elements) {
  constexpr size_t kLines = (kVectors * HWY_LANES(float) + 15) / 16;
#pragma GCC unroll 4
  for (size_t line = 0; line < kLines; ++line) __builtin_prefetch(elements + 16 * line, 0, 2);
}

// The panel that starts at `slot` against kQueries queries, with the sums in registers.
template <size_t kQueries>
HWY_INLINE void BoundPanel(const CodeRun& run, size_t slot, const QueryCode* const* queries,
                           float* bounds, size_t stride) {
  const hn::ScalableTag<int32_t> integers;
  const hn::ScalableTag<float> floats;
  const size_t lanes = hn::Lanes(integers);
  const size_t groups = queries[0]->groups.size();
  const int32_t* panel = run.groups + slot * groups;
  const float* steps = run.steps + slot;
  const float* slacks = run.slacks + slot;
  const float* heavies = run.heavies + slot;
  for (size_t first = 0; first < ByteCodes::kPanel; first += kVectors * lanes) {
    if constexpr (kQueries == 1) {
      FetchAhead(steps + first + 256);
      FetchAhead(slacks + first + 256);
      FetchAhead(heavies + first + 256);
    }
    Integers sums[kQueries * kVectors];
#pragma GCC unroll 16
    for (size_t s = 0; s < kQueries * kVectors; ++s) {
      sums[s] = hn::Set(integers, -queries[s / kVectors]->excess);
    }
    for (size_t group = 0; group < groups; ++group) {
      const int32_t* stored = panel + group * ByteCodes::kPanel + first;
      if constexpr (kQueries == 1) FetchAhead(stored + 2048);
#pragma GCC unroll 16
      for (size_t s = 0; s < kQueries * kVectors; ++s) {
        sums[s] = AddByteProducts(sums[s], hn::LoadU(integers, stored + s % kVectors * lanes),
                                  hn::Set(integers, queries[s / kVectors]->groups[group]));
      }
    }
#pragma GCC unroll 16
    for (size_t s = 0; s < kQueries * kVectors; ++s) {
      const QueryCode& query = *queries[s / kVectors];
      const size_t at = first + s % kVectors * lanes;
      const auto step = hn::Mul(hn::LoadU(floats, steps + at), hn::Set(floats, query.step));
      const auto slack = hn::Mul(hn::LoadU(floats, slacks + at), hn::Set(floats, query.slack));
      const auto rest =
          hn::MulAdd(hn::LoadU(floats, heavies + at), hn::Set(floats, query.heavy), slack);
      hn::StoreU(hn::MulAdd(hn::ConvertTo(floats, sums[s]), step, rest), floats,
                 bounds + s / kVectors * stride + at);
    }
  }
}

void BoundPanels(const CodeRun& run, const QueryCode* const* queries,
                 const MatrixView<float>& bounds) {
  constexpr size_t kTogether = HWY_TARGET <= HWY_AVX3 ? 4 : 2;  // what the registers hold
  for (size_t first = 0; first < bounds.columns; first += ByteCodes::kPanel) {
    size_t q = 0;
    for (; q + kTogether <= bounds.rows; q += kTogether) {
      BoundPanel<kTogether>(run, first, queries + q, &bounds(q, first), bounds.stride);
    }
    for (; q < bounds.rows; ++q) {
      BoundPanel<1>(run, first, queries + q, &bounds(q, first), 0);
    }
  }
}

}  // namespace rankfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold {
namespace {

constexpr size_t kGroup = 4;
constexpr double kSlackRatio = 160;  // c: about |f^| / |e| for a typical vector
constexpr double kRoundUp = 1.001;   // covers the rounding of a slack, and of products with it

struct Rounding {
  float step = 0;
  double length = 0;  // of the rounded vector
  double error = 0;
};

// Calls store(index, code) with codes from -most to most.
Rounding RoundToCodes(std::span<const float> vector, float most, const auto& store) {
  float largest = 0;
  for (const float value : vector) largest = std::max(largest, std::abs(value));
  Rounding rounding{.step = std::isnormal(largest / most) ? largest / most : 0};
  const double inverse = rounding.step > 0 ? 1.0 / rounding.step : 0;
  for (size_t d = 0; d < vector.size(); ++d) {
    const int code = static_cast<int>(vector[d] * inverse + 128.5) - 128;
    store(d, code);
    const double rounded = code * double{rounding.step};
    rounding.length += rounded * rounded;
    rounding.error += (vector[d] - rounded) * (vector[d] - rounded);
  }
  return {rounding.step, std::sqrt(rounding.length), std::sqrt(rounding.error)};
}

// The column with over a fifth of the typical vector's square, if there is one.
std::optional<uint64_t> HeavyColumn(MatrixView<const float> vectors) {
  std::vector<double> shares(vectors.columns);
  for (size_t i = 0; i < vectors.rows; i += 1 + vectors.rows / 1000) {
    double square = 0;
    for (const double value : vectors.Row(i)) square += value * value;
    for (size_t d = 0; square > 0 && d < shares.size(); ++d) {
      shares[d] += double{vectors(i, d)} * vectors(i, d) / square;
    }
  }
  const auto largest = std::ranges::max_element(shares);
  if (shares.empty() || 5 * *largest <= std::reduce(shares.begin(), shares.end())) return {};
  return largest - shares.begin();
}

}  // namespace

HWY_EXPORT(BoundPanels);

QueryCode::QueryCode(std::span<const float> query, std::optional<uint64_t> heavy_column)
    : groups((query.size() + kGroup - 1) / kGroup), lost(query.begin(), query.end()) {
  if (heavy_column) std::swap(heavy, lost[*heavy_column]);
  auto* codes = reinterpret_cast<int8_t*>(groups.data());
  const Rounding rounding = RoundToCodes(lost, 63, [&](size_t d, int code) {
    codes[d] = static_cast<int8_t>(code);
    excess += 128 * code;
  });
  step = rounding.step;
  for (size_t d = 0; d < lost.size(); ++d) {
    lost[d] = static_cast<float>(lost[d] - codes[d] * double{step});
  }
  length = kRoundUp * std::hypot(heavy, rounding.length + rounding.error);
  slack = static_cast<float>(kRoundUp * (rounding.length + (1 + kSlackRatio) * rounding.error));
  error = rounding.error;
}

QueryCode QueryCode::Correction() const {
  QueryCode correction(lost, std::nullopt);
  correction.slack = static_cast<float>(kSlackRatio * (kRoundUp * correction.error - error));
  return correction;
}

ByteCodes ByteCodes::From(MatrixView<const float> vectors, const Context& context) {
  const size_t padded = (vectors.rows + kPanel - 1) / kPanel * kPanel;
  const size_t width = (vectors.columns + kGroup - 1) / kGroup * kGroup;
  Matrix<uint8_t> codes(padded / kPanel, kPanel * width);
  std::vector<float> steps(padded);
  std::vector<float> slacks(padded);
  const std::optional<uint64_t> heavy_column = HeavyColumn(vectors);
  std::vector<float> heavies(heavy_column ? padded : 0);
  context.ParallelFor(vectors.rows, 16 * kPanel, [&](size_t begin, size_t end, int /*thread*/) {
    std::vector<float> rest(vectors.columns);
    for (size_t i = begin; i < end; ++i) {
      std::ranges::copy(vectors.Row(i), rest.begin());
      if (heavy_column) std::swap(heavies[i], rest[*heavy_column]);
      uint8_t* own = codes.Row(i / kPanel).data() + i % kPanel * kGroup;
      const Rounding rounding = RoundToCodes(rest, 127, [&](size_t d, int code) {
        own[d / kGroup * kGroup * kPanel + d % kGroup] = static_cast<uint8_t>(128 + code);
      });
      steps[i] = rounding.step;
      slacks[i] = static_cast<float>(std::max(rounding.error, rounding.length / kSlackRatio));
    }
  });
  return {Array<uint8_t>::Own(std::move(codes)), Array<float>::Own(std::move(steps)),
          Array<float>::Own(std::move(slacks)), heavy_column,
          Array<float>::Own(std::move(heavies))};
}

ByteCodes ByteCodes::LongestFirst(MatrixView<const float> vectors, const Context& context) {
  std::vector<double> squares(vectors.rows);
  for (size_t i = 0; i < vectors.rows; ++i) {
    for (const double value : vectors.Row(i)) squares[i] += value * value;
  }
  std::vector<uint32_t> order(vectors.rows);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](uint32_t left, uint32_t right) { return squares[left] > squares[right]; });
  Matrix<float> sorted(vectors.rows, vectors.columns);
  std::vector<uint32_t> slots(vectors.rows);
  std::vector<double> lengths;
  for (size_t slot = 0; slot < order.size(); ++slot) {
    std::ranges::copy(vectors.Row(order[slot]), sorted.Row(slot).begin());
    slots[order[slot]] = slot;
    if (slot % kPanel == 0) lengths.push_back(std::sqrt(squares[order[slot]]));
  }
  ByteCodes codes = From(sorted, context);
  codes.order = Array<uint32_t>::Own(std::move(order));
  codes.slots = Array<uint32_t>::Own(std::move(slots));
  codes.lengths = Array<double>::Own(std::move(lengths));
  return codes;
}

void ByteCodes::Bound(std::span<const QueryCode* const> queries, size_t first,
                      MatrixView<float> bounds) const {
  const size_t width = queries[0]->groups.size() * kGroup;
  const auto read = [&](const Array<float>& all) { return all.Read(first, bounds.columns).data(); };
  // Without a heavy column the queries' element is 0, and any finite numbers will do.
  const CodeRun run{
      reinterpret_cast<const int32_t*>(bytes.Read(first * width, bounds.columns * width).data()),
      read(steps), read(slacks), read(heavy_column ? heavies : steps)};
  HWY_DYNAMIC_DISPATCH(BoundPanels)(run, queries.data(), bounds);
}

}  // namespace rankfold
#endif
