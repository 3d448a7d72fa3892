#include "api/index.h"

#include <chrono>
#include <utility>

#include "api/chore.h"
#include "api/overlay.h"
#include "api/snapshot.h"
#include "engine/base/error.h"

namespace rankfold {
namespace {

void RequireModel(const StoreView& view, const IndexDirectory& directory) {
  if (view.model() != nullptr) return;
  throw StateError("no model yet: run rankfold build {}", directory.path());
}

}  // namespace

Index::Index(const std::string& path, const OpenOptions& options)
    : directory_(IndexDirectory::Open(path, options)),
      saver_(std::make_unique<Chore>([this](const Context& context) { SaveOverlay(context); })) {}

Index::~Index() { saver_->Finish(); }

void Index::GuardModels(std::function<void(const std::string&)> report) {
  const std::scoped_lock lock(mutex_);
  report_damage_ = std::move(report);
}

std::shared_ptr<const Snapshot> Index::snapshot() const {
  const std::scoped_lock lock(mutex_);
  if (snapshot_ && &snapshot_->store() == directory_->View().get()) return snapshot_;
  std::shared_ptr<const StoreView> view = TakeUpCommits({.threads = 1}, /*bounded=*/false);
  return snapshot_ = std::make_shared<Snapshot>(std::move(view), overlay_->live());
}

void Index::LookUp(const Context& context, const std::function<void(const Snapshot&)>& ask) const {
  const SavedOverlay saved = SavedOverlay::Open(directory_->root());
  const std::shared_ptr<const StoreView> view = directory_->View();
  RequireModel(*view, *directory_);
  try {
    Overlay overlay(*view, /*verify_model=*/false);
    overlay.Adopt(saved, *view, /*verify_all=*/false);
    overlay.Advance(*view, context);
    ask(Snapshot(view, overlay.live()));
  } catch (const CorruptionError&) {
    ask(*snapshot());
  }
}

void Index::Prepare() const {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const std::shared_ptr<const StoreView> view = directory_->View();
  if (view->model() != nullptr && view != taken_up_) TakeUpFiles();
}

void Index::SaveOverlay(const Context& context) const {
  saver_->Withdraw();
  const CatchUp catch_up = [&](std::shared_ptr<const StoreView>& view) -> std::optional<Overlay> {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const StoreView> reached = TakeUpCommits(context, /*bounded=*/true);
    if (!reached) return std::nullopt;
    view = std::move(reached);
    return *overlay_;
  };
  std::unique_lock lock(mutex_);
  const bool is_queried = overlay_ != nullptr;
  lock.unlock();
  rankfold::SaveOverlay(*directory_, context, is_queried ? catch_up : nullptr);
}

void Index::SaveOverlaySoon() const { saver_->Request(); }

std::shared_ptr<const StoreView> Index::TakeUpFiles() const {
  const SavedOverlay saved = SavedOverlay::Open(directory_->root());
  std::shared_ptr<const StoreView> view = directory_->View();
  // It is out of date, and would keep files that a purge has removed.
  snapshot_.reset();
  RequireModel(*view, *directory_);
  if (view->model()->name != model_name_) {
    try {
      overlay_ = std::make_unique<Overlay>(*view, /*verify_model=*/report_damage_ != nullptr);
    } catch (const CorruptionError& error) {
      if (!report_damage_ || !overlay_) throw;
      report_damage_(error.what());
    }
    model_name_ = view->model()->name;
  }
  overlay_->Adopt(saved, *view, /*verify_all=*/true);
  return taken_up_ = std::move(view);
}

// Folding in very many changes can take longer than a build, so a new model cuts it short.
std::shared_ptr<const StoreView> Index::TakeUpCommits(const Context& context, bool bounded) const {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kBetweenLooks(200);
  Clock::time_point next_look = Clock::now() + kBetweenLooks;
  const auto is_in_vain = [&] {
    if (context.is_cancelled && context.is_cancelled()) return true;
    if (Clock::now() < next_look) return false;
    next_look = Clock::now() + kBetweenLooks;
    const std::shared_ptr<const StoreView> view = directory_->View();
    return view->model() == nullptr || view->model()->name != model_name_;
  };
  while (true) {
    const std::shared_ptr<const StoreView> view = TakeUpFiles();
    try {
      const Context watchful{.threads = context.threads, .is_cancelled = is_in_vain};
      return overlay_->Advance(*view, watchful, bounded) ? view : nullptr;
    } catch (const Cancelled&) {
      context.CheckCancelled();
    }
  }
}

}  // namespace rankfold
