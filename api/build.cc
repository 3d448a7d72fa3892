#include "api/build.h"

#include <chrono>

#include "engine/model/fit.h"
#include "storage/memory.h"

namespace rankfold {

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
  IndexDirectory& directory = index.directory();
  const File lock = directory.LockBuild(context);
  const auto start = std::chrono::steady_clock::now();
  const std::shared_ptr<const StoreView> view = directory.View();
  const std::optional<Model> previous = ReadableModel(*view);
  FitOptions fit = options.same_options && previous ? previous->options : options.fit;
  fit.retune = options.fit.retune;

  const Model model = [&] {
    const Dataset dataset = view->Load(context);
    return Fit(dataset, fit, {previous ? &*previous : nullptr, AvailableMemory()}, context);
  }();
  directory.Publish(model.ToTable(), view->revision(), context);
  index.SaveOverlay(context);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  return {model.kind,         model.data.entries,     model.summary,
          took.count(),       model.svd_work.seconds, model.svd_work.products,
          model.sweep_seconds};
}

}  // namespace rankfold
