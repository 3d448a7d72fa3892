// Sets a verb's options from a request: the ids in its path, its query string and its JSON body.
// Options that name files are never offered.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "tools/common/option.h"
#include "tools/server/message.h"

namespace rankfold {

// Whether `path` fits `pattern`, in which "{user}" stands for any one non-empty segment.
bool MatchesPath(std::string_view pattern, std::string_view path);

// Whether the body is an array of queries.
bool IsBatch(const Request& request);

// Sets `options` and calls `take`: once, or once for each element of a batch, where the URL's
// parameters apply to every element. `take` must put the options back to their defaults. Throws
// UsageError for what cannot be read.
void ReadParameters(const Request& request, std::string_view pattern,
                    std::span<const Option> options, const std::function<void()>& take);

// Spells the flags that the JSON of an error names as parameters: "--min-score" becomes
// "min_score".
std::string WithParameterNames(std::string message, std::span<const Option> options);

template <HasFields Options>
std::vector<Option> BindRemoteOptions(Options& options) {
  std::vector<Option> bound = BindOptions(options);
  std::erase_if(bound, [](const Option& option) { return option.field().local; });
  return bound;
}

}  // namespace rankfold
