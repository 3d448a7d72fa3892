// What --method svd does to a stored value v in row i and column j before factoring:
//
//   none    v                       biases  v - mean - b(i) - b(j), with shrunken biases
//   binary  1                       tfidf   (1 + ln v) idf(j), each row scaled to length 1
//   log     log2(1 + v)
//
// With a half-life h, an entry of age t is also multiplied by 2^(-t / h).
#pragma once

#include <span>
#include <vector>

#include "engine/model/dataset.h"
#include "engine/model/fit_options.h"
#include "engine/model/placement.h"

namespace rankfold {

// Resolves kAuto: biases for ratings, log for events, tfidf for text, none for a matrix.
Weighting WeightingFor(Kind kind, Weighting asked);

// 2^(-age / half_life), with the half-life in days; 1 without a time or a half-life.
double Fade(Time time, Time now, double half_life);

// kNoTime if no cell has a time.
Time LatestTime(History history);

double InverseFrequency(size_t rows, size_t rows_with_column);

// The bias of a row or column whose `count` entries exceed what is expected by `sum` in all.
double ShrunkenBias(double sum, size_t count);

struct RowWeigher {
  Weighting scheme = Weighting::kNone;
  double mean = 0;
  double half_life = 0;
  Time now = kNoTime;

  // What one row's entries have in common.
  struct RowTerms {
    double bias = 0;
    double multiplier = 1;
  };

  // `trait` is the column's bias or idf.
  double Weigh(const Cell& cell, double trait, const RowTerms& row) const;
  // `traits` and `weights` have an element for each cell.
  RowTerms WeighRow(History history, std::span<const float> traits,
                    std::span<double> weights) const;
};

struct WeightedMatrix {
  RowWeigher weigher;
  std::vector<float> traits;   // for each column
  std::vector<double> values;  // for dataset.matrix.View().WithValues
};

WeightedMatrix WeighMatrix(const Dataset& dataset, Weighting weighting, double half_life,
                           const Context& context);

// Row `row` of the dataset as cells.
void ReadHistory(const Dataset& dataset, size_t row, std::vector<Cell>& history);

}  // namespace rankfold
