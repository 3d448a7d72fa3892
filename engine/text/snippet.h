// The passage of a document to show beside a search result.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/text/analyzer.h"

namespace rankfold {

// About 200 bytes of `text` that hold the most of `terms`, or its start if it has none. White space
// is collapsed, and an ellipsis marks each end that was cut.
std::string Snippet(std::string_view text, std::span<const std::string> terms, Analyzer& analyzer);

}  // namespace rankfold
