#include "api/overlay.h"

#include <algorithm>
#include <utility>

#include "api/snapshot.h"
#include "engine/base/error.h"
#include "engine/query/live_fold.h"
#include "storage/layout.h"

namespace rankfold {
namespace {

// A layer is this many times the size of all above it, so that there are few, and a change is
// seldom copied. Small ones cost more to open than to copy.
constexpr size_t kLayerRatio = 8;
constexpr size_t kSmallLayer = 4;
// What one bounded Advance takes on.
constexpr size_t kMostChangesAtOnce = 500'000;
constexpr size_t kMostSolvesAtOnce = 250'000;

std::vector<Cell> CellsToFold(const StoreView& view, const LiveModel& live, Number row) {
  const LiveNames& columns = live.names(Axis::kColumns);
  std::vector<Cell> cells = CellsOf(view.ReadRowWithDead(row), columns);
  if (view.dead_columns().bits.empty()) return cells;
  const Space fitted(live.model().columns);
  std::erase_if(cells, [&](const Cell& cell) {
    return fitted.Count(cell.position) == 0 &&
           view.dead_columns().Contains(columns.NumberAt(cell.position));
  });
  return cells;
}

// The layers from `first` on are to be merged. Returns the first, not before `least`, of those that
// are worth merging with them.
size_t FirstToMerge(const Layers& layers, size_t least, size_t first) {
  size_t above = kSmallLayer;
  for (size_t i = first; i < layers.size(); ++i) above += layers[i]->size();
  while (first > least && layers[first - 1]->size() < kLayerRatio * above) {
    above += layers[--first]->size();
  }
  return first;
}

void UpdateFiles(const IndexDirectory& directory, const OverlayWriter& writer,
                 const CatchUp& catch_up, const Context& context) {
  std::shared_ptr<const StoreView> view = directory.View();
  if (view->model() == nullptr) return void(writer.Clear());
  if (writer.HasGivenUp(*view->model())) return;
  if (const std::optional<Overlay> overlay = catch_up(view)) {
    return overlay->Save(writer, *view, context);
  }
  writer.GiveUp(*view->model());
  context.Notice(fmt::format("so much has changed that queries are slow until: rankfold build {}",
                             directory.path()));
}

}  // namespace

Overlay::Overlay(const StoreView& view, bool verify_model)
    : live_(std::make_shared<LiveModel>(Model::FromTable(view.MapModel(verify_model)))) {
  model_ = *view.model();
  revision_ = model_.revision;
}

void Overlay::Adopt(const SavedOverlay& saved, const StoreView& view, bool verify_all) {
  const std::vector<ModelRecord> known = std::exchange(saved_, {});
  const bool same =
      !known.empty() && !saved.layers().empty() && known.back().name == saved.layers().back().name;
  if (!same && !saved.Fits(model_, view)) return;
  Layers layers;
  std::vector<uint64_t> ends;
  try {
    for (const ModelRecord& record : saved.layers()) {
      const size_t i = layers.size();
      const bool mapped = i < known.size() && known[i].name == record.name;
      layers.push_back(mapped
                           ? live_->layers()[i]
                           : std::make_shared<Layer>(Layer::FromTable(saved.Map(i, verify_all))));
      ends.push_back(record.revision);
    }
  } catch (const Error&) {
    return;
  }
  for (size_t i = 0; i < ends_.size(); ++i) {
    if (ends_[i] <= saved.layers().back().revision) continue;
    layers.push_back(live_->layers()[i]);
    ends.push_back(ends_[i]);
  }
  live_ = std::make_shared<LiveModel>(*live_, std::move(layers));
  ends_ = std::move(ends);
  saved_ = saved.layers();
  revision_ = std::max(revision_, ends_.back());
}

bool Overlay::Advance(const StoreView& view, const Context& context, bool bounded) {
  Touched touched = view.TouchedSince(revision_);
  const size_t count = touched.rows.size() + touched.columns.size();
  if (bounded && count > kMostChangesAtOnce) return false;
  if (count > 0) {
    const Changes changes{std::move(touched.rows), std::move(touched.columns),
                          [&](Axis axis, Number number) { return view.ReadLabel(axis, number); },
                          [&](Number row) { return CellsToFold(view, *live_, row); }};
    std::optional<Layer> layer =
        FoldChanges(*live_, changes, context, bounded ? kMostSolvesAtOnce : SIZE_MAX);
    if (!layer) return false;
    Layers layers = live_->layers();
    layers.push_back(std::make_shared<Layer>(std::move(*layer)));
    const size_t first = FirstToMerge(layers, saved_.size(), layers.size() - 1);
    if (first + 1 < layers.size()) {
      layers[first] = std::make_shared<Layer>(Layer::Merge(live_->model(), layers, first, context));
    }
    layers.resize(first + 1);
    live_ = std::make_shared<LiveModel>(*live_, std::move(layers));
    ends_.resize(first);
    ends_.push_back(view.revision());
  }
  revision_ = view.revision();
  return true;
}

void Overlay::Save(const OverlayWriter& writer, const StoreView& view,
                   const Context& context) const {
  const Layers& layers = live_->layers();
  if (layers.empty() || view.model()->name != model_.name) return void(writer.Clear());
  if (saved_.size() == layers.size()) return;
  size_t first = 0;
  const auto deletes = [&](const auto& newer) { return newer->DeletesFrom(*layers[first]); };
  const auto unsaved = std::span(layers).subspan(saved_.size());
  while (first < saved_.size() && std::ranges::none_of(unsaved, deletes)) ++first;
  first = FirstToMerge(layers, 0, first);
  const Layer layer = first + 1 == layers.size()
                          ? *layers.back()
                          : Layer::Merge(live_->model(), layers, first, context);
  writer.Save({saved_.begin(), saved_.begin() + static_cast<ptrdiff_t>(first)}, layer.ToTable(),
              view, context);
}

void SaveOverlay(const IndexDirectory& directory, const Context& context,
                 const CatchUp& catch_up) noexcept try {
  if (directory.View()->model() == nullptr && !Exists(OverlayFolder(directory.root()))) return;
  const OverlayWriter writer(directory.root(), context);
  bool verify_all = false;
  const CatchUp from_files = [&](const std::shared_ptr<const StoreView>& view) {
    std::optional<Overlay> overlay(std::in_place, *view, /*verify_model=*/false);
    overlay->Adopt(SavedOverlay::Open(directory.root()), *view, verify_all);
    if (!overlay->Advance(*view, context, /*bounded=*/true)) overlay.reset();
    return overlay;
  };
  try {
    try {
      UpdateFiles(directory, writer, catch_up ? catch_up : from_files, context);
    } catch (const CorruptionError&) {
      verify_all = true;
      UpdateFiles(directory, writer, from_files, context);
    }
  } catch (const Cancelled&) {
    return;
  } catch (const std::exception&) {
    writer.Clear();  // it may hold what was just deleted
  }
} catch (const std::exception&) {
  return;
}

}  // namespace rankfold
