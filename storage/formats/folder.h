// Which files of a folder are documents, and what they are called.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "engine/base/context.h"
#include "storage/formats/read_options.h"

namespace rankfold {

enum class PageType : uint8_t { kPlain, kMarkdown, kHtml };

// By the file's extension, in any case, before any .gz or .zst.
std::optional<PageType> PageTypeOf(const std::string& path);

bool IsFolder(const std::string& path);
// The last part of the path, also where that is "." or ends in a slash.
std::string OwnName(const std::string& path);

// Visits the documents under `folder` in the order of their names, with their path below it.
// Returns how many files it left out; a folder that is left out counts as one.
int64_t WalkFolder(const std::string& folder, const ReadOptions& options, const Context& context,
                   const std::function<void(const std::string& below, PageType type)>& visit);

}  // namespace rankfold
