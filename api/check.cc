#include "api/check.h"

#include "storage/verify.h"

namespace rankfold {

CheckResult Check(const std::string& index_path, const Context& context) {
  const StoreState state = VerifyIndex(index_path, context);
  return {.revision = static_cast<int64_t>(state.revision), .models = std::ssize(state.models)};
}

}  // namespace rankfold
