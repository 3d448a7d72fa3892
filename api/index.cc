#include "api/index.h"

#include <utility>

#include "api/snapshot.h"
#include "engine/base/error.h"

namespace rankfold {

Index::Index(const std::string& path, const OpenOptions& options)
    : directory_(IndexDirectory::Open(path, options)) {}

void Index::GuardModels(std::function<void(const std::string&)> report) {
  const std::scoped_lock lock(mutex_);
  report_damage_ = std::move(report);
}

std::shared_ptr<const Snapshot> Index::snapshot() const {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<const StoreView> view = directory_->View();
  if (snapshot_ && &snapshot_->store() == view.get()) return snapshot_;
  const ModelRecord* record = view->model();
  if (record == nullptr)
    throw StateError("no model yet: run rankfold build {}", directory_->path());

  if (record->name != model_name_) {
    try {
      const bool verify_all = report_damage_ != nullptr;
      auto live = std::make_shared<LiveModel>(Model::FromTable(view->MapModel(verify_all)));
      snapshot_ = std::make_shared<Snapshot>(view, std::move(live), record->revision);
      model_name_ = record->name;
      return snapshot_;
    } catch (const CorruptionError& error) {
      if (!report_damage_ || !snapshot_) throw;
      report_damage_(error.what());
      model_name_ = record->name;
    }
  }
  snapshot_ = std::make_shared<Snapshot>(snapshot_->Advance(view));
  return snapshot_;
}

}  // namespace rankfold
