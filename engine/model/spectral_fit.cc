#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/team.h"
#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/model/spectral.h"
#include "engine/model/weighting.h"

namespace rankfold {
namespace {

size_t ChooseRank(const Dataset& dataset, const FitOptions& options, const FitResources& resources,
                  const Context& context) {
  const SparseMatrix<double>& matrix = dataset.matrix;
  const size_t wanted = options.rank.value_or(dataset.kind == Kind::kText ? 200 : 64);
  const Shares rows = Shares::Counted(*context.team, matrix.rows());
  const auto bytes = [&](size_t asked) {
    const size_t rank = std::min({asked, rows.total(), matrix.columns});
    const size_t solving =
        SvdMemory(rows.total(), matrix.columns, matrix.values.size(), rank, context);
    const size_t placing = rank * (5 * rows.collected() + 18 * matrix.columns);
    return matrix.values.size() * sizeof(double) + std::max(solving, placing);
  };
  return RankThatFits(wanted, options, resources, bytes, context);
}

void PlaceRows(const Dataset& dataset, const WeightedMatrix& weighted, const Svd& svd,
               const Context& context, Model& model) {
  const SparseView<double> matrix = dataset.matrix.View().WithValues(weighted.values);
  const SpectralModel& spectral = model.spectral;
  const Shares rows = Shares::Counted(*context.team, matrix.rows());
  Matrix<float> factors(rows.collected(), svd.singular_values.size());
  Matrix<float> traits(rows.collected(), kSpectralTraits);
  std::vector<float> scales(rows.collected());
  context.ParallelFor(matrix.rows(), 512, [&](size_t begin, size_t end, int /*thread*/) {
    std::vector<double> product(factors.columns());
    for (size_t i = begin; i < end; ++i) {
      const SparseRow<double> row = matrix.Row(i);
      MultiplyRow(row, svd.right.View(), product);
      if (!svd.centroid.empty()) Axpy(-1.0, spectral.projected_centroid, product);
      for (size_t d = 0; d < product.size(); ++d) {
        factors(i, d) = static_cast<float>(product[d] / spectral.unit);
      }
      double square = spectral.centroid_square;
      for (size_t e = 0; e < row.size(); ++e) {
        const double value = row.values[e] / spectral.unit;
        const double mean = svd.centroid.empty() ? 0 : svd.centroid[row.indices[e]] / spectral.unit;
        square += value * (value - 2 * mean);
      }
      traits(i, kLengthTrait) = static_cast<float>(std::sqrt(std::max(square, 0.0)));
      scales[i] = CosineScale(factors.Row(i), traits(i, kLengthTrait));
    }
  });
  rows.Collect(factors);
  rows.Collect(traits);
  rows.Collect(scales);
  model.rows.factors = Vectors::Own(std::move(factors));
  model.rows.traits = Vectors::Own(std::move(traits));
  model.rows.scales = Array<float>::Own(std::move(scales));
}

// With biases or a centroid, the factors get one more element: what every row adds for the column.
void PlaceColumns(const Dataset& dataset, const WeightedMatrix& weighted, const Svd& svd,
                  const Team& team, Model& model) {
  const size_t columns = dataset.matrix.columns;
  const size_t rank = svd.singular_values.size();
  const double unit = model.spectral.unit;
  const bool biases = weighted.weigher.scheme == Weighting::kBiases;
  const std::span<const uint32_t> counts = model.columns.counts.Read();

  std::vector<double> squares(columns);
  for (size_t e = 0; e < weighted.values.size(); ++e) {
    squares[dataset.matrix.indices[e]] += std::pow(weighted.values[e] / unit, 2);
  }
  team.Sum(squares);
  const auto rows = static_cast<double>(team.Total(dataset.matrix.rows()));
  if (!team.leads()) return;
  Matrix<float> factors(columns, biases || !svd.centroid.empty() ? rank + 1 : rank);
  Matrix<float> traits(columns, kSpectralTraits);
  std::vector<float> scales(columns);
  for (size_t j = 0; j < columns; ++j) {
    for (size_t d = 0; d < rank; ++d) {
      factors(j, d) = static_cast<float>(svd.right(j, d) * (svd.singular_values[d] / unit));
    }
    const double mean = svd.centroid.empty() ? 0 : svd.centroid[j] / unit;
    if (factors.columns() > rank) {
      factors(j, rank) = static_cast<float>(mean + (biases ? weighted.traits[j] / unit : 0));
    }
    const double square = squares[j] - rows * mean * mean;
    traits(j, kWeightTrait) = weighted.traits[j];
    traits(j, kLengthTrait) = static_cast<float>(std::sqrt(std::max(square, 0.0)));
    scales[j] = ColumnScale(model, factors.Row(j).first(rank), traits(j, kLengthTrait), counts[j]);
  }
  if (factors.columns() > rank) {
    model.columns.embedding = Vectors::Own(Cast<float>(factors.View().Columns(0, rank)));
  }
  model.columns.factors = Vectors::Own(std::move(factors));
  model.columns.traits = Vectors::Own(std::move(traits));
  model.columns.scales = Array<float>::Own(std::move(scales));
}

void KeepCentroid(const Svd& svd, SpectralModel& spectral) {
  spectral.centroid = Array<double>::Own(svd.centroid);
  spectral.projected_centroid.resize(svd.singular_values.size());
  for (size_t j = 0; j < svd.centroid.size(); ++j) {
    Axpy(svd.centroid[j], svd.right.Row(j), spectral.projected_centroid);
    spectral.centroid_square += std::pow(svd.centroid[j] / spectral.unit, 2);
  }
}

}  // namespace

float CosineScale(std::span<const float> embedding, double length) {
  const float norm = std::sqrt(Dot(embedding, embedding));
  return norm > 1e-4 * length && length > 0 ? 1 / norm : 0;
}

float ColumnScale(const Model& model, std::span<const float> embedding, double length,
                  size_t count) {
  const double evidence = std::min(1.0, static_cast<double>(count) / model.spectral.enough_entries);
  return CosineScale(embedding, length) * static_cast<float>(std::sqrt(evidence));
}

void FitSpectral(const Dataset& dataset, const FitOptions& options, const FitResources& resources,
                 const Context& context, Model& model) {
  const size_t rank = ChooseRank(dataset, options, resources, context);
  const WeightedMatrix weighted =
      WeighMatrix(dataset, options.weighting, options.half_life.value_or(0), context);
  const Weighting scheme = weighted.weigher.scheme;

  const Svd svd = TruncatedSvd(dataset.matrix.View().WithValues(weighted.values),
                               options.ForSvd(rank), context);
  model.svd_work = svd.work;

  const size_t found = svd.singular_values.size();
  if (found == 0 && scheme != Weighting::kBiases) {
    throw StateError("every value is zero{}, so there is nothing to factor",
                     options.center ? " once the mean row is taken out" : "");
  }
  if (found < rank) {
    context.Notice(fmt::format("lowered the rank from {} to {}, which is all that the matrix has",
                               rank, found));
  }
  model.summary.Describe(svd);
  model.summary.weighting = scheme;
  model.summary.center = options.center;

  SpectralModel& spectral = model.spectral;
  spectral.unit = found == 0 ? 1 : std::ldexp(1.0, std::ilogb(svd.singular_values[0]));
  spectral.spectral_bound = svd.spectral_bound;
  if (options.center) KeepCentroid(svd, spectral);
  // An item with one rating points wherever its one user does, which says little. Without a
  // weighting the cosines stay as the textbook has them.
  if (HasUsers(dataset.kind) && scheme != Weighting::kNone) {
    spectral.enough_entries =
        std::clamp(std::ranges::max(model.columns.counts.Read()) / 10.0, 1.0, 20.0);
  }
  context.Progress("placing", 0);
  PlaceRows(dataset, weighted, svd, context, model);
  PlaceColumns(dataset, weighted, svd, *context.team, model);
  model.summary.dimensions = static_cast<int64_t>(found);
}

}  // namespace rankfold
