// The pages that --help prints.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/cli/command.h"

namespace rankfold {

// Lists the commands whose names begin with the word `family`, or all of them if it is empty.
std::string OverviewHelp(std::span<const CommandGroup> groups, std::string_view family);

std::string CommandHelp(const CommandText& text, std::span<const Option> own,
                        std::span<const Option> common);

// A flag as help shows it, such as "--top N", and what it does with its choices and its default.
std::string FlagUsage(const Option& option);
std::string FlagHelp(const Option& option);

// The summary and the details, as sentences.
std::string AboutCommand(const CommandText& text);

}  // namespace rankfold
