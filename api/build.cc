#include "api/build.h"

#include "engine/base/stopwatch.h"
#include "engine/base/team.h"
#include "engine/model/fit.h"
#include "storage/memory.h"

namespace rankfold {
namespace {

// One revision for every process. A store can be opened only at its latest, so if a commit came
// between their looks, process 0 holds writers off while they all look again.
std::shared_ptr<const StoreView> CommonView(IndexDirectory& directory, const Context& context) {
  const Team& team = *context.team;
  std::shared_ptr<const StoreView> view;
  const auto look = [&] {
    const size_t id = std::hash<std::string>()(directory.id());
    // Also waits until process 0 holds its lock.
    if (team.Agree(id) != id) {
      throw StateError("{} is another index than in process 0: all must share one file system",
                       directory.path());
    }
    view = directory.View();
    return team.Least(view->revision()) == team.Greatest(view->revision());
  };
  if (look()) return view;
  bool same = false;
  if (team.leads()) {
    directory.Write(context, [&](const StoreView& /*head*/, Commit& /*commit*/) { same = look(); });
  } else {
    same = look();
  }
  if (same) return view;
  throw StateError("the processes see different revisions of {}: all must share one file system",
                   directory.path());
}

BuildShare ShareOf(const Dataset& dataset) {
  const SparseMatrix<double>& matrix = dataset.matrix;
  const auto bytes = [](const auto&... arrays) { return (std::span(arrays).size_bytes() + ...); };
  return {.rows = matrix.rows(),
          .entries = matrix.values.size(),
          .matrix_bytes = bytes(matrix.offsets, matrix.indices, matrix.values, dataset.times)};
}

}  // namespace

std::optional<Model> ReadableModel(const StoreView& view) {
  if (view.model() == nullptr) return std::nullopt;
  try {
    return Model::FromTable(view.MapModel(/*verify_all=*/true));
  } catch (const CorruptionError&) {
    return std::nullopt;  // building again is how a damaged model is repaired
  }
}

BuildResult Build(Index& index, const BuildOptions& options, const Context& context) {
  CheckOptions(options);
  const Team& team = *context.team;
  IndexDirectory& directory = index.directory();
  std::optional<File> lock;
  if (team.leads()) lock.emplace(directory.LockBuild(context));
  const Stopwatch stopwatch;
  const std::shared_ptr<const StoreView> view = CommonView(directory, context);
  const std::optional<Model> previous = team.leads() ? ReadableModel(*view) : std::nullopt;
  FitOptions fit = options.same_options && previous ? previous->options : options.fit;
  fit.retune = options.fit.retune;

  BuildShare share;
  const Model model = [&] {
    context.Progress("loading", 0);
    const Dataset dataset = view->Load(context);
    share = ShareOf(dataset);
    const size_t memory = AvailableMemory() / team.on_this_machine();
    return Fit(dataset, team.Agree(fit), {previous ? &*previous : nullptr, memory}, context);
  }();
  share.sent_bytes = team.sent_bytes();
  share.product_bytes = model.svd_work.product_bytes;
  // Nothing is published unless every process gets here.
  std::vector<BuildShare> shares = team.Each(share);
  if (team.leads()) {
    context.Progress("publishing", 0);
    Context alone = context;
    alone.team = &Alone();
    directory.Publish(model.ToTable(), view->revision(), alone);
    index.SaveOverlay(alone);
  }
  return {.kind = model.kind,
          .entries = model.data.entries,
          .model = model.summary,
          .seconds = stopwatch.Seconds(),
          .svd_seconds = model.svd_work.seconds,
          .svd_products = model.svd_work.products,
          .sweep_seconds = model.sweep_seconds,
          .rating_seconds = model.rating_seconds,
          .shares = std::move(shares)};
}

}  // namespace rankfold
