#include "tools/cli/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "engine/base/team.h"
#include "tools/cli/cell_text.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"
#include "tools/cli/flags.h"
#include "tools/cli/generate.h"
#include "tools/cli/help.h"

namespace rankfold {
namespace {

using Words = std::span<const std::string>;

void RunGenerate(Call& call);

std::vector<CommandGroup> AllCommands() {
  return {DataCommands(),
          ModelCommands(),
          QueryCommands(),
          AnalysisCommands(),
          ServerCommands(),
          UpkeepCommands(),
          {"Shell", {Command(kGenerateText, RunGenerate)}}};
}

struct CommonOptions {
  OutputFormat format = OutputFormat::kTable;
  std::optional<int64_t> threads;
  std::optional<std::string> config;
  bool quiet = false;
  bool verbose = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.format, {.name = "format", .help = "how to print results, trec being for search"});
    visit(self.threads, {.name = "threads",
                         .help = "how many threads to use; one for each processor if not given",
                         .min = 1,
                         .max = 1024});
    visit(self.config, {.name = "config",
                        .help = "a TOML file of these flags, such as rank = 64; a flag beats it",
                        .value = "FILE"});
    visit(self.quiet, {.name = "quiet", .help = "print no notes and no progress"});
    visit(self.verbose, {.name = "verbose", .help = "log how long each stage takes"});
  }
};

void PrintPage(const std::string& page) {
  Output output;
  output.Text() += page;
  output.Flush();
}

// The distinct first words of the commands or, given one, the second words that may follow it.
std::vector<std::string_view> NextWords(std::span<const CommandGroup> groups,
                                        std::string_view first = {}) {
  std::vector<std::string_view> next;
  for (const CommandGroup& group : groups) {
    for (const Command& command : group.commands) {
      const std::vector<std::string_view> name = SplitAt(command.text.name, ' ');
      if (first.empty() && (next.empty() || next.back() != name[0])) next.push_back(name[0]);
      if (name[0] == first && name.size() > 1) next.push_back(name[1]);
    }
  }
  return next;
}

// Null if there is none. `export INDEX data` is the command "export", whose second word is the
// index.
const Command* FindCommand(std::span<const CommandGroup> groups, Words words) {
  for (const CommandGroup& group : groups) {
    for (const Command& command : group.commands) {
      const std::vector<std::string_view> name = SplitAt(command.text.name, ' ');
      if (name.size() <= words.size() && std::equal(name.begin(), name.end(), words.begin())) {
        return &command;
      }
    }
  }
  return nullptr;
}

[[noreturn]] void RefuseCommand(std::span<const CommandGroup> groups, Words words) {
  const std::vector<std::string_view> kinds = NextWords(groups, words[0]);
  if (!words[0].empty() && !kinds.empty()) {
    const std::string_view nearest = words.size() > 1 ? NearestName(words[1], kinds) : "";
    throw UsageError("{} must be followed by one of: {}{}", words[0], fmt::join(kinds, ", "),
                     nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest));
  }
  if (words[0].starts_with('-')) {
    throw UsageError("the command comes before {}; 'rankfold --help' lists them", words[0]);
  }
  const std::string_view nearest = NearestName(words[0], NextWords(groups));
  throw UsageError("unknown command '{}'; {}", words[0],
                   nearest.empty() ? "'rankfold --help' lists them"
                                   : fmt::format("did you mean '{}'?", nearest));
}

void CheckArguments(const CommandText& text, const std::vector<std::string>& given) {
  const std::string usage = fmt::format("usage: rankfold {} {}", text.name, text.arguments);
  const std::vector<std::string_view> names = SplitAt(text.arguments, ' ');
  for (size_t i = 0; i < names.size() && !names[i].starts_with('['); ++i) {
    if (i >= given.size() || given[i].empty()) {
      throw UsageError("{} is missing; {}", names[i].substr(0, names[i].find('.')), usage);
    }
  }
  if (given.size() > names.size() && text.arguments.find("...") == std::string_view::npos) {
    throw UsageError("unexpected argument '{}'; {} [FLAGS]", given[names.size()], usage);
  }
}

std::vector<Option> OfferedOptions(const Command& command) {
  std::vector<Option> options = command.bind();
  for (const std::string_view name : SplitAt(command.text.without, ' ')) {
    std::erase_if(options, [&](const Option& option) { return option.field().name == name; });
  }
  return options;
}

void RunGenerate(Call& call) {
  const std::vector<CommandGroup> groups = AllCommands();
  CommonOptions common;
  Reference reference{.common = BindOptions(common)};
  for (const CommandGroup& group : groups) {
    for (const Command& command : group.commands) {
      reference.commands.push_back({group.heading, command.text, OfferedOptions(command)});
    }
  }
  call.output.Text() += Generate(call.arguments[0], reference);
}

void RunCommand(std::span<const CommandGroup> groups, const Command& command, Words words,
                const Context& given) {
  const std::vector<std::string_view> name = SplitAt(command.text.name, ' ');
  CommonOptions common;
  std::vector<Option> options = OfferedOptions(command);
  for (const Option& option : BindOptions(common)) options.push_back(option);

  const CommandLine line = ParseFlags(words.subspan(name.size()), options);
  CheckArguments(command.text, line.arguments);
  if (common.config) ReadConfig(*common.config, name[0], NextWords(groups), line, options);
  if (common.format == OutputFormat::kTrec && !command.text.offers_trec) {
    throw UsageError("--format trec is for search only; use table, csv or json");
  }

  Verbosity verbosity = common.verbose ? Verbosity::kVerbose : Verbosity::kNormal;
  if (common.quiet || !given.team->leads()) verbosity = Verbosity::kQuiet;
  Output output(common.format);
  Call call{line.arguments, ConsoleContext(verbosity, *given.team), output};
  call.context.threads = static_cast<int>(common.threads.value_or(given.threads));
  call.context.LimitBlasThreads();
  command.run(call);
  FinishProgress();
  output.Flush();
}

void Run(Words words, const Context& given) {
  const std::vector<CommandGroup> groups = AllCommands();
  if (words.empty()) throw UsageError("no command was given\n\n{}", OverviewHelp(groups, ""));
  const bool wants_help = words[0] == "help" || HasFlag(words, "--help", "-h");
  if (words[0] == "help") words = words.subspan(1);
  const Command* command = FindCommand(groups, words);

  if (command != nullptr && wants_help) {
    CommonOptions common;
    PrintPage(CommandHelp(command->text, OfferedOptions(*command), BindOptions(common)));
  } else if (command != nullptr) {
    RunCommand(groups, *command, words, given);
  } else if (wants_help && (words.empty() || words[0].starts_with('-'))) {
    PrintPage(OverviewHelp(groups, ""));
  } else if (wants_help && !NextWords(groups, words[0]).empty()) {
    PrintPage(OverviewHelp(groups, words[0]));
  } else if (words[0] == "version" || HasFlag(words, "--version", "-V")) {
    PrintPage("rankfold " RANKFOLD_VERSION "\n");
  } else {
    RefuseCommand(groups, words);
  }
}

}  // namespace

bool HasFlag(Words words, std::string_view flag, std::string_view short_flag) {
  const auto end = std::find(words.begin(), words.end(), "--");
  return std::any_of(words.begin(), end,
                     [&](const std::string& word) { return word == flag || (word == short_flag); });
}

Outcome RunProgram(std::span<const std::string> words, const Context& given) {
  try {
    Run(words, given);
    return {};
  } catch (const OutputClosed&) {
    return {};
  } catch (const UsageError& error) {
    return {2, error.what()};
  } catch (const std::bad_alloc&) {
    return {1, "out of memory"};
  } catch (const std::exception& error) {
    return {1, WasInterrupted() ? "interrupted" : error.what()};
  }
}

}  // namespace rankfold
