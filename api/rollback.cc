#include "api/rollback.h"

namespace rankfold {

RollbackResult Rollback(Index& index, const Context& context) {
  const ModelRecord model = index.directory().Rollback(context);
  index.SaveOverlay(context);
  return {.model_revision = static_cast<int64_t>(model.revision)};
}

}  // namespace rankfold
