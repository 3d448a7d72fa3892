// Sets options from the command line, and from a TOML file.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/common/option.h"

namespace rankfold {

struct CommandLine {
  std::vector<std::string> arguments;             // the words that are not flags, in order
  std::map<std::string_view, std::string> given;  // the first value of each field that a flag set
};

// Takes --name VALUE, --name=VALUE, --name and --no-name; after "--" every word is an argument.
// Registers the options with gflags, so call it once in a process.
CommandLine ParseFlags(std::span<const std::string> words, std::span<const Option> options);

// Sets the options that no flag gave. Keys stand at the top of the file, or in a table named after
// the first word of a command, which wins. The tables of other `commands` are passed over.
void ReadConfig(const std::string& path, std::string_view command,
                std::span<const std::string_view> commands, const CommandLine& line,
                std::span<const Option> options);

}  // namespace rankfold
