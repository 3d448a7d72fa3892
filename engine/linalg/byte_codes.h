// Vectors rounded to bytes, which bound their products with a query from above at a quarter of the
// memory traffic. With a vector f = f^ + e and a query q = q^ + r, where ^ marks the rounded part,
//
//   q . f  <=  q^ . f^ + |q| |e| + |r| |f^|  <=  q^ . f^ + (|q| + c |r|) max(|e|, |f^| / c).
//
// q^ . f^ is a product of integers, and exact. The last factor is stored as the vector's slack.
//
// One column often dwarfs the others: that of popularity. It would leave them few steps, so it is
// kept as floats, and f and q above are the rest.
//
// With the longest vectors first, q . f <= |q| |f| rules out most of the rest unread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/array.h"
#include "engine/base/context.h"
#include "engine/linalg/matrix.h"

namespace rankfold {

struct QueryCode {
  QueryCode(std::span<const float> query, std::optional<uint64_t> heavy_column);

  // The code of r, whose bounds, added to this one's, tighten them to those of a query with twice
  // the bits. That matters where a few large elements leave the others few steps.
  QueryCode Correction() const;

  std::vector<int32_t> groups;  // four signed bytes each, from -63 to 63
  int32_t excess = 0;           // what the 128 in each stored byte adds to a product
  float step = 0;
  float slack = 0;  // |q| + c |r|
  float heavy = 0;
  double length = 0;        // at least that of the whole query
  double error = 0;         // |r|
  std::vector<float> lost;  // r
};

// Some whole panels of ByteCodes, as the kernel reads them.
struct CodeRun {
  const int32_t* groups;
  const float* steps;
  const float* slacks;
  const float* heavies;
};

struct ByteCodes {
  // Vectors lie in panels of this many. A panel holds the first four elements of each of its
  // vectors, then the next four, so that one instruction advances many products.
  static constexpr size_t kPanel = 64;

  Array<uint8_t> bytes;  // 128 + element / step
  Array<float> steps;
  Array<float> slacks;
  std::optional<uint64_t> heavy_column;  // which is 0 in the bytes
  Array<float> heavies;                  // its elements
  // These three are empty if the vectors lie in their own order.
  Array<uint32_t> order;  // the vector in each slot, the longest first
  Array<uint32_t> slots;  // the slot of each vector
  Array<double> lengths;  // of the longest vector of each panel

  static ByteCodes From(MatrixView<const float> vectors, const Context& context);
  static ByteCodes LongestFirst(MatrixView<const float> vectors, const Context& context);

  // At least the product of `query` with any vector from slot `first` on; infinite without an
  // order.
  double Reach(const QueryCode& query, size_t first) const {
    return lengths.empty() ? std::numeric_limits<double>::infinity()
                           : query.length * lengths[first / kPanel];
  }

  // Sets bounds(q, i), up to float rounding, to at least the product of query q with the vector in
  // slot first + i. `first` and the number of columns are multiples of kPanel; the last panel is
  // padded.
  void Bound(std::span<const QueryCode* const> queries, size_t first,
             MatrixView<float> bounds) const;

  static void Fields(auto& self, auto&& visit) {
    visit(self.bytes, {.name = "bytes"});
    visit(self.steps, {.name = "steps"});
    visit(self.slacks, {.name = "slacks"});
    visit(self.heavy_column, {.name = "heavy_column"});
    visit(self.heavies, {.name = "heavies"});
    visit(self.order, {.name = "order"});
    visit(self.slots, {.name = "slots"});
    visit(self.lengths, {.name = "lengths"});
  }
};

}  // namespace rankfold
