// The few items for each probe that any setting might rank first. Each signal scores them once, and
// a mixture of signals is then judged in about a millisecond.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/matrix.h"
#include "engine/model/blend/slice.h"

namespace rankfold::blend {

// Borrows the probes and the context.
class Shortlist {
 public:
  static constexpr size_t kLength = 256;

  // A number for each item of each list.
  using Scores = Matrix<float>;
  using Scorer = std::function<void(const Probe& probe, std::span<const Position> items,
                                    std::span<float> scores, int thread)>;
  // What a list is worth, from the rising ranks of its hits and the number of relevant items.
  using Gain = double (*)(std::span<const size_t> ranks, size_t relevant);
  // The product weight x scores x multipliers, of which the last may be null.
  struct Term {
    float weight = 1;
    const Scores* scores = nullptr;
    const Scores* multipliers = nullptr;
  };

  // `candidates` has at most kLength distinct items for each probe.
  Shortlist(const std::vector<Probe>& probes, std::vector<std::vector<Position>> candidates,
            const Context& context);

  Scores Score(const Scorer& scorer) const;
  // Gives each item its own number, in every list.
  Scores Spread(std::span<const float> by_item) const;

  // The gain of each probe under the sum of the terms, times the multipliers if there are any.
  std::vector<double> Measure(std::span<const Term> terms, const Scores* multipliers,
                              Gain gain) const;

 private:
  // Only probes with a relevant candidate have one.
  struct List {
    size_t probe = 0;
    size_t hits = 0;  // the relevant items, which come first
    std::vector<Position> items;
  };

  const std::vector<Probe>& probes_;
  const Context& context_;
  std::vector<List> lists_;
};

}  // namespace rankfold::blend
