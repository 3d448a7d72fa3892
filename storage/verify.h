// The thorough check of an index: every checksum, and that ids, rows and the log agree.
#pragma once

#include <string>

#include "engine/base/context.h"
#include "storage/schema.h"

namespace rankfold {

// Opens the files anew, so that nothing cached can hide damage. Returns the state that was
// verified, or throws CorruptionError with all that is wrong.
StoreState VerifyIndex(const std::string& path, const Context& context);

}  // namespace rankfold
