#include "api/info.h"

namespace rankfold {

IndexInfo Info(const Index& index) {
  const std::shared_ptr<const StoreView> view = index.directory().View();
  const StoreCounts& counts = view->Counts();
  IndexInfo info{.kind = view->kind(),
                 .rows = counts.rows,
                 .columns = counts.columns,
                 .entries = counts.entries,
                 .revision = view->revision()};
  if (HasUsers(info.kind)) info.catalogued = counts.catalogued;
  if (info.kind == Kind::kText) info.language = view->language();
  if (const ModelRecord* record = view->model()) {
    const Touched touched = view->TouchedSince(record->revision);
    info.changes = touched.rows.size() + touched.columns.size();
    info.model = Model::FromTable(view->MapModel()).summary;
  }
  return info;
}

}  // namespace rankfold
