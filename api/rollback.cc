#include "api/rollback.h"

namespace rankfold {

RollbackResult Rollback(Index& index, const Context& context) {
  return {.model_revision = static_cast<int64_t>(index.directory().Rollback(context).revision)};
}

}  // namespace rankfold
