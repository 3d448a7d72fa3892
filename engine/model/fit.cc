#include "engine/model/fit.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/linalg/distributed.h"
#include "engine/model/blend/blend.h"
#include "engine/model/folded.h"
#include "engine/model/lexical.h"
#include "engine/model/rating/rating.h"
#include "engine/model/spectral.h"
#include "engine/model/weighting.h"

namespace rankfold {
namespace {

Method ChooseMethod(Kind kind, const FitOptions& options, const Context& context) {
  const bool shapes_matrix = options.weighting != Weighting::kAuto || options.center;
  if (options.method == Method::kBest && kind == Kind::kMatrix) {
    throw UsageError("a matrix has only --method svd");
  }
  if (options.method == Method::kBest && shapes_matrix) {
    throw UsageError("--weighting and --center go with --method svd");
  }
  if (options.method || kind == Kind::kMatrix) return options.method.value_or(Method::kSvd);
  if (shapes_matrix) context.Notice("using --method svd, which --weighting and --center go with");
  return shapes_matrix ? Method::kSvd : Method::kBest;
}

// A copy with each rating that is off the scale moved to its nearer end; nothing if none is.
std::optional<Dataset> HeldToScale(const Dataset& dataset, const DataSummary& data) {
  const auto held = [&](double value) { return std::clamp(value, data.lowest, data.highest); };
  const auto is_off = [&](double value) { return held(value) != value; };
  if (std::ranges::none_of(dataset.matrix.values, is_off)) return std::nullopt;
  Dataset copy = dataset;
  std::ranges::transform(copy.matrix.values, copy.matrix.values.begin(), held);
  return copy;
}

void CountEntries(const Dataset& dataset, const Team& team, Model& model) {
  const SparseMatrix<double>& matrix = dataset.matrix;
  const Shares rows = Shares::Counted(team, matrix.rows());
  std::vector<uint32_t> row_counts = RowLengths(matrix.offsets);
  row_counts.resize(rows.collected());
  rows.Collect(row_counts);
  std::vector<uint32_t> column_counts = dataset.ColumnCounts(team);
  std::vector<double> popularity(column_counts.begin(), column_counts.end());
  const double half_life = model.options.half_life.value_or(0);
  if (half_life > 0) {
    std::ranges::fill(popularity, 0);
    for (size_t e = 0; e < matrix.indices.size(); ++e) {
      popularity[matrix.indices[e]] += Fade(dataset.times[e], model.data.latest, half_life);
    }
    team.Sum(popularity);
  }
  const auto as_floats = [](const auto& values) {
    return Array<float>::Own(std::vector<float>(values.begin(), values.end()));
  };
  model.rows.popularity = as_floats(row_counts);
  model.rows.counts = Array<uint32_t>::Own(std::move(row_counts));
  model.columns.popularity = as_floats(popularity);
  model.columns.counts = Array<uint32_t>::Own(std::move(column_counts));
}

double Gigabytes(size_t bytes) { return static_cast<double>(bytes) / 1e9; }

// Returns the resources that are left afterwards.
FitResources FitRatingsWithin(FitResources resources, const Dataset& dataset,
                              const Context& context, Model& model) {
  const size_t bytes = RatingMemory(dataset, context);
  if (bytes > resources.memory) {
    throw Error(
        "predicting ratings needs about {:.2f} GB more memory, and {:.2f} GB is free: use a "
        "larger machine, or --method svd",
        Gigabytes(bytes), Gigabytes(resources.memory));
  }
  FitRatings(dataset, model.options, context, model);
  resources.memory -= model.columns.predictor.values.size() * sizeof(float);
  return resources;
}

}  // namespace

size_t RankThatFits(size_t wanted, const FitOptions& options, const FitResources& resources,
                    const std::function<size_t(size_t)>& bytes, const Context& context) {
  constexpr size_t kLeastUseful = 8;
  size_t rank = wanted;
  while (!options.rank && rank > kLeastUseful && bytes(rank) > resources.memory) rank -= rank / 8;
  if (bytes(rank) > resources.memory) {
    throw Error("a build at rank {} needs about {:.2f} GB more memory, and {:.2f} GB is free: {}",
                rank, Gigabytes(bytes(rank)), Gigabytes(resources.memory),
                rank > kLeastUseful ? "lower --rank" : "use a larger machine or less data");
  }
  const auto [agreed, memory] = context.team->Least(std::array{rank, resources.memory});
  if (agreed < wanted) {
    context.Notice(fmt::format("lowered the rank from {} to {} to fit in {:.2f} GB of free memory",
                               wanted, agreed, Gigabytes(memory)));
  }
  return agreed;
}

Model Fit(const Dataset& dataset, const FitOptions& options, const FitResources& resources,
          const Context& context) {
  CheckOptions(options);
  Model model{.kind = dataset.kind, .options = options};
  model.summary.method = ChooseMethod(dataset.kind, options, context);
  const Team& team = *context.team;
  model.summary.processes = static_cast<int64_t>(team.size());
  if (dataset.Entries(team) == 0) {
    if (dataset.kind == Kind::kMatrix) {
      throw StateError("every value is zero, so there is nothing to factor");
    }
    throw StateError("there is nothing to build from: ingest some {} first",
                     dataset.kind == Kind::kText ? "text" : NameOf(dataset.kind));
  }
  if (options.half_life > 0 && !dataset.HasTimes(team)) {
    throw UsageError("--half-life needs times, and the data has none");
  }
  context.LimitBlasThreads();
  model.data = SummarizeData(dataset, context);
  model.row_names = Catalog::From(dataset.rows);
  model.column_names = Catalog::From(dataset.columns);
  CountEntries(dataset, team, model);

  const bool best = model.summary.method == Method::kBest;
  const bool predicts = best && dataset.kind == Kind::kRatings;
  const std::optional<Dataset> held = predicts ? HeldToScale(dataset, model.data) : std::nullopt;
  const Dataset& fitted = held ? *held : dataset;
  if (team.Total(held ? 1 : 0) > 0) model.data.mean = fitted.MeanValue(team);
  const FitResources left =
      predicts ? FitRatingsWithin(resources, fitted, context, model) : resources;
  const auto fit = best && HasUsers(dataset.kind) ? FitBlend : FitSpectral;
  fit(fitted, options, left, context, model);
  if (dataset.kind == Kind::kText) FitLexical(dataset, context, model);
  if (!team.leads()) return model;
  AddCodes(model.rows, /*recommended=*/false, context);
  AddCodes(model.columns, HasUsers(model.kind), context);
  return model;
}

}  // namespace rankfold
