#include "tools/cli/generate.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <map>

#include "tools/cli/cell_text.h"
#include "tools/cli/help.h"

namespace rankfold {
namespace {

// One line of text, whatever it starts with.
std::string Roff(std::string_view text) {
  return "\\&" + absl::StrReplaceAll(
                     std::string(text),
                     {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"~", "\\(ti"}, {"^", "\\(ha"}});
}

std::string ManualFlags(const std::vector<Option>& options) {
  std::string page;
  for (const Option& option : options) {
    page += fmt::format(".TP\n\\fB{}\\fR\n{}\n", Roff(FlagUsage(option)), Roff(FlagHelp(option)));
  }
  return page;
}

std::string ManualPage(const Reference& reference) {
  std::string page = ".TH RANKFOLD 1 \"\" \"rankfold " RANKFOLD_VERSION R"("
.nh
.ad l
.SH NAME
rankfold \- find recommendations, similar things and documents in sparse data
.SH SYNOPSIS
.B rankfold
.I COMMAND
.RI [ ARGUMENTS ]
.RI [ FLAGS ]
.SH DESCRIPTION
An index is a directory. \fBingest\fR reads data into it, \fBbuild\fR fits a model to the data,
and the queries answer from that model.
.SH FLAGS OF EVERY COMMAND
)" + ManualFlags(reference.common);
  std::string_view heading;
  for (const auto& [group, text, options] : reference.commands) {
    if (group != heading) page += ".SH " + absl::AsciiStrToUpper(std::string(group)) + "\n";
    heading = group;
    page += fmt::format(".SS {} {}\n{}\n.PP\n.RS 4\n.EX\n", Roff(text.name), Roff(text.arguments),
                        Roff(AboutCommand(text)));
    for (const std::string_view example : SplitAt(text.examples, '\n')) {
      page += fmt::format("rankfold {}\n", Roff(example));
    }
    page += ".EE\n.RE\n" + ManualFlags(options);
  }
  return page + ".SH EXIT STATUS\n0 on success, 2 for bad usage, and 1 for any other failure.\n";
}

// A rule of completion: where the words so far match `typed`, offer `words`.
struct Offer {
  std::string typed;               // a pattern for the shell; each word ends with a space
  std::vector<std::string> words;  // none for the names of files
};

void OfferCommands(const Reference& reference, std::vector<Offer>& offers) {
  std::map<std::string, std::vector<std::string>> next;
  for (const Reference::Entry& command : reference.commands) {
    std::string typed;
    for (const std::string_view word : SplitAt(command.text.name, ' ')) {
      if (next[typed].empty() || next[typed].back() != word) next[typed].emplace_back(word);
      typed += fmt::format("{} ", word);
    }
    for (const std::string_view argument : SplitAt(command.text.arguments, ' ')) {
      const std::vector<std::string_view> choices = SplitAt(argument, '|');
      if (choices.size() > 1) {
        offers.push_back({typed + "* ", {}});
        next[typed].assign(choices.begin(), choices.end());
      }
      typed += "* ";
    }
  }
  for (auto& [typed, words] : next) offers.push_back({typed, std::move(words)});
}

void OfferFlags(std::string_view command, const std::vector<Option>& options,
                std::vector<Offer>& offers) {
  Offer flags{fmt::format("{} *-", command), {"--help"}};
  for (const Option& option : options) {
    const std::string flag = FlagName(option.field().name);
    flags.words.push_back(flag);
    if (option.type() == OptionType::kBoolean && option.default_text() != "false") {
      flags.words.push_back("--no" + flag.substr(1));
    }
    if (!option.choices().empty()) {
      offers.push_back({fmt::format("{} *{} ", command, flag),
                        {option.choices().begin(), option.choices().end()}});
    }
  }
  offers.push_back(std::move(flags));
}

// These are matched against the finished words, with a hyphen after them if the word being typed
// starts with one. The first that matches counts.
std::vector<Offer> Offers(const Reference& reference) {
  std::vector<Offer> offers;
  for (const Reference::Entry& command : reference.commands) {
    std::vector<Option> options = command.options;
    options.insert(options.end(), reference.common.begin(), reference.common.end());
    OfferFlags(command.text.name, options, offers);
  }
  offers.push_back({"-", {"--help", "--version"}});
  OfferCommands(reference, offers);
  offers.push_back({"*", {}});
  return offers;
}

// The branches of a `case` in bash or zsh.
std::string CaseBranches(const Reference& reference) {
  std::string branches;
  for (const Offer& offer : Offers(reference)) {
    branches +=
        fmt::format("    '{}') offers='{}' ;;\n", absl::StrReplaceAll(offer.typed, {{"*", "'*'"}}),
                    fmt::join(offer.words, " "));
  }
  return branches;
}

// Bash makes three words of --flag=value.
std::string BashCompletion(const Reference& reference) {
  return R"sh(_rankfold() {
  local word typed= offers=
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do [[ $word == = ]] || typed+="$word "; done
  [[ $2 != -* ]] || typed+=-
  case $typed in
)sh" + CaseBranches(reference) +
         R"sh(  esac
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$2")
}
complete -o default -F _rankfold rankfold
)sh";
}

std::string ZshCompletion(const Reference& reference) {
  return R"sh(#compdef rankfold
() {
  local word typed= offers=
  for word in "${(@)words[2,CURRENT-1]}"; do typed+="$word "; done
  compset -P 1 '--*=' && typed+="${IPREFIX%=} "
  [[ $PREFIX != -* ]] || typed+=-
  case $typed in
)sh" + CaseBranches(reference) +
         R"sh(  esac
  compadd -- ${=offers} || _files
}
)sh";
}

std::string FishCompletion(const Reference& reference) {
  std::string script = R"sh(function __rankfold_offers
  set -l words (commandline -opc)
  set -l typed (string join '' -- $words[2..]' ')
  string match -q -- '-*' (commandline -ct); and set typed "$typed-"
  switch "$typed"
)sh";
  for (const Offer& offer : Offers(reference)) {
    script += fmt::format("    case '{}'\n      string split -n -- ' ' '{}'\n", offer.typed,
                          fmt::join(offer.words, " "));
  }
  return script + R"sh(  end
end
complete -c rankfold -f -n '__rankfold_offers >/dev/null' -a '(__rankfold_offers)'
)sh";
}

}  // namespace

std::string Generate(std::string_view kind, const Reference& reference) {
  if (kind == "man") return ManualPage(reference);
  if (kind == "bash") return BashCompletion(reference);
  if (kind == "zsh") return ZshCompletion(reference);
  if (kind == "fish") return FishCompletion(reference);
  throw UsageError("cannot generate '{}'; the choices are {}", kind, kGenerateText.arguments);
}

}  // namespace rankfold
