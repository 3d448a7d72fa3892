// Reduces a page to what a reader would read: its text, title and tags. The id is left empty.
#pragma once

#include <string_view>

#include "storage/formats/batch.h"

namespace rankfold {

// Without scripts, styles and menus. The title is <title>, else the first heading; the tags are the
// keywords.
Record ReduceHtml(std::string_view html);

// The title is that of the front matter (YAML or TOML), else the first heading.
Record ReduceMarkdown(std::string_view markdown);

}  // namespace rankfold
