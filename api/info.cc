#include "api/info.h"

#include "engine/base/error.h"

namespace rankfold {

IndexInfo Info(const Index& index) {
  const std::shared_ptr<const StoreView> view = index.directory().View();
  const StoreCounts& counts = view->Counts();
  IndexInfo info{.kind = view->state().kind,
                 .rows = counts.rows,
                 .columns = counts.columns,
                 .entries = counts.entries,
                 .revision = view->revision()};
  if (HasUsers(view->kind())) info.catalogued = counts.catalogued;
  if (info.kind == Kind::kText) info.language = view->language();
  if (const ModelRecord* record = view->model()) {
    const Touched touched = view->TouchedSince(record->revision);
    info.changes = touched.rows.size() + touched.columns.size();
    try {
      info.model = Model::FromTable(view->MapModel()).summary;
    } catch (const CorruptionError&) {
      info.damage = "the model is damaged: rankfold build mends it";
    }
  }
  return info;
}

}  // namespace rankfold
