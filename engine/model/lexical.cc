#include "engine/model/lexical.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/linalg/distributed.h"

namespace rankfold {

float SaturatedCount(double count, double length, double mean_length) {
  constexpr double kSaturation = 1.2;
  constexpr double kLengthWeight = 0.75;
  const double damping = kSaturation * (1 - kLengthWeight + kLengthWeight * length / mean_length);
  return static_cast<float>(count * (kSaturation + 1) / (count + damping));
}

SparseVector SaturatedCounts(History document, const Model& model) {
  double length = 0;
  for (const Cell& cell : document) length += cell.value;
  SparseVector counts;
  for (const Cell& cell : document) {
    counts.indices.push_back(cell.position);
    counts.values.push_back(SaturatedCount(cell.value, length, model.spectral.mean_length));
  }
  return counts;
}

double Bm25InverseFrequency(size_t documents, size_t documents_with_term) {
  const auto with = static_cast<double>(documents_with_term);
  return std::log1p((std::max(static_cast<double>(documents), with) - with + 0.5) / (with + 0.5));
}

void FitLexical(const Dataset& dataset, const Context& context, Model& model) {
  const SparseView<double> counts = dataset.matrix.View();
  const Team& team = *context.team;
  const double terms = team.Total(std::reduce(counts.values.begin(), counts.values.end()));
  const double mean_length = terms / static_cast<double>(team.Total(counts.rows()));
  std::vector<float> weights;
  weights.reserve(counts.values.size());
  for (size_t document = 0; document < counts.rows(); ++document) {
    const std::span<const double> values = counts.Row(document).values;
    const double length = std::reduce(values.begin(), values.end());
    for (const double count : values) weights.push_back(SaturatedCount(count, length, mean_length));
  }
  model.spectral.mean_length = mean_length;
  const Shares owners = Shares::Counted(team, team.leads() ? counts.columns : 0);
  model.columns.links =
      SparseArray::Own(JoinParts(Transpose(counts.WithValues(weights), context), owners));
}

}  // namespace rankfold
