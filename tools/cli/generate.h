// The manual page and the shells' completion, made from the commands' own declarations.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/command.h"

namespace rankfold {

inline constexpr CommandText kGenerateText = {
    .name = "generate",
    .arguments = "man|bash|zsh|fish",
    .summary = "print the manual page, or completion for a shell",
    .details = "The .deb and 'cmake --install' put all four in place.",
    .examples =
        "generate man | man -l -\n"
        "generate bash > ~/.local/share/bash-completion/completions/rankfold\n"
        "generate fish > ~/.config/fish/completions/rankfold.fish"};

// All that can be typed.
struct Reference {
  struct Entry {
    std::string_view heading;
    CommandText text;
    std::vector<Option> options;
  };

  std::vector<Entry> commands;  // those with the same heading, or first word, lie together
  std::vector<Option> common;
};

// Throws UsageError unless `kind` is one of the command's arguments.
std::string Generate(std::string_view kind, const Reference& reference);

}  // namespace rankfold
