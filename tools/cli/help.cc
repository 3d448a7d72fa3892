#include "tools/cli/help.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "tools/cli/cell_text.h"

namespace rankfold {
namespace {

constexpr size_t kPageWidth = 96;

// Continues the last line of `page`, which is `indent` columns long.
void AppendWrapped(std::string& page, std::string_view text, size_t indent) {
  page += fmt::to_string(
      fmt::join(WrapText(text, kPageWidth - indent), "\n" + std::string(indent, ' ')));
  page += '\n';
}

void AppendEntry(std::string& page, std::string_view term, std::string_view text, size_t indent) {
  page += fmt::format("  {:{}}", term, indent - 2);
  if (term.size() + 4 > indent) page.append("\n").append(indent, ' ');
  AppendWrapped(page, text, indent);
}

void AppendOptions(std::string& page, std::string_view heading, std::span<const Option> options) {
  if (options.empty()) return;
  page += fmt::format("\n{}:\n", heading);
  for (const Option& option : options) AppendEntry(page, FlagUsage(option), FlagHelp(option), 28);
}

}  // namespace

std::string FlagUsage(const Option& option) {
  std::string flag = FlagName(option.field().name);
  if (option.type() == OptionType::kBoolean) {
    if (option.default_text() == "false") return flag;
    return flag.insert(2, "[no-]");
  }
  if (!option.field().value.empty()) return fmt::format("{} {}", flag, option.field().value);
  if (!option.choices().empty()) return flag + " NAME";
  if (option.type() == OptionType::kText) return flag + " TEXT";
  return flag + (option.type() == OptionType::kInteger ? " N" : " X");
}

std::string FlagHelp(const Option& option) {
  std::vector<std::string> notes;
  if (!option.choices().empty()) {
    notes.push_back(fmt::format("{}", fmt::join(option.choices(), "|")));
  }
  if (option.repeated()) notes.emplace_back("repeatable");
  if (!option.default_text().empty() && option.default_text() != "false") {
    notes.push_back("default " + option.default_text());
  }
  std::string text(option.field().help);
  if (!notes.empty()) text += fmt::format(" ({})", fmt::join(notes, "; "));
  return text;
}

std::string AboutCommand(const CommandText& text) {
  std::string about = fmt::format("{}. {}", text.summary, text.details);
  about[0] = absl::ascii_toupper(about[0]);
  return about;
}

std::string OverviewHelp(std::span<const CommandGroup> groups, std::string_view family) {
  std::string page =
      "rankfold finds recommendations, similar things and documents in sparse data.\n\n"
      "Usage: rankfold COMMAND [ARGUMENTS] [FLAGS]\n";
  for (const CommandGroup& group : groups) {
    std::string entries;
    for (const Command& command : group.commands) {
      if (family.empty() || SplitAt(command.text.name, ' ')[0] == family) {
        AppendEntry(entries, command.text.name, command.text.summary, 19);
      }
    }
    if (!entries.empty()) page += fmt::format("\n{}:\n{}", group.heading, entries);
  }
  if (family.empty()) {
    page +=
        "\nAn index is a directory. To make one and ask it something:\n"
        "  rankfold ingest ratings films ratings.csv\n"
        "  rankfold build films\n"
        "  rankfold recommend films --user 42\n";
  }
  return page + "\n'rankfold COMMAND --help' gives a command's flags and examples.\n";
}

std::string CommandHelp(const CommandText& text, std::span<const Option> own,
                        std::span<const Option> common) {
  std::string page = fmt::format("Usage: rankfold {} {} [FLAGS]\n\n", text.name, text.arguments);
  AppendWrapped(page, AboutCommand(text), 0);
  page += "\nExamples:\n";
  for (const std::string_view example : SplitAt(text.examples, '\n')) {
    page += fmt::format("  rankfold {}\n", example);
  }
  AppendOptions(page, "Flags", own);
  AppendOptions(page, "Flags of every command", common);
  return page;
}

}  // namespace rankfold
