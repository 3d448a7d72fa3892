// What a command is, and the list of them all. A command's flags, config keys and help come from
// the fields of its options.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "tools/cli/output.h"
#include "tools/common/option.h"

namespace rankfold {

// One run of a command.
struct Call {
  std::vector<std::string> arguments;  // as many as the command's `arguments` allow
  Context context;
  Output& output;
};

struct CommandText {
  std::string_view name;       // one word, or two as in "ingest text"
  std::string_view arguments;  // such as "INDEX FILE..." or "INDEX [TEXT]"
  std::string_view summary;    // a phrase in lower case
  std::string_view details;    // whole sentences
  std::string_view examples;   // one a line, each without the leading "rankfold "
  std::string_view without;    // the fields, separated by spaces, that this command does not offer
  bool offers_trec = false;
};

struct Command {
  template <HasFields Options>
  Command(const CommandText& description, void (*body)(Options& options, Call& call))
      : text(description) {
    auto options = std::make_shared<Options>();
    bind = [options] { return BindOptions(*options); };
    run = [options, body](Call& call) { body(*options, call); };
  }

  Command(const CommandText& description, void (*body)(Call& call))
      : text(description), bind([] { return std::vector<Option>(); }), run(body) {}

  CommandText text;
  std::function<std::vector<Option>()> bind;  // setting these sets what `run` gets
  std::function<void(Call&)> run;
};

// Commands that help lists under one heading.
struct CommandGroup {
  std::string_view heading;
  std::vector<Command> commands;
};

// Each is defined in a file of its own in commands/, and listed in program.cc.
CommandGroup DataCommands();
CommandGroup ModelCommands();
CommandGroup QueryCommands();
CommandGroup AnalysisCommands();
CommandGroup ServerCommands();
CommandGroup UpkeepCommands();

}  // namespace rankfold
