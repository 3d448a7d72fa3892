// gflags holds and parses the values. Its own scan of the command line is not used: that has no
// repeated flags, takes -1.5 for a flag, and exits on a mistake.
#include "tools/cli/flags.h"

#include <absl/strings/ascii.h>
#include <gflags/gflags.h>

#include <deque>
#include <optional>

namespace rankfold {
namespace {

// A flag that gflags knows. It keeps pointers into this for as long as the process lives.
class RegisteredFlag {
 public:
  explicit RegisteredFlag(const Option& option)
      : option_(option), name_(option.field().name), help_(option.field().help) {
    if (option.type() == OptionType::kBoolean) Register<bool>();
    if (option.type() == OptionType::kInteger) Register<int64_t>();
    if (option.type() == OptionType::kNumber) Register<double>();
    if (option.type() == OptionType::kText) Register<std::string>();
  }

  void Set(const std::string& text) {
    if (gflags::SetCommandLineOption(name_.c_str(), text.c_str()).empty()) option_.Refuse(text);
    option_.Set(value_);
  }

 private:
  template <class T>
  void Register() {
    [[maybe_unused]] const gflags::FlagRegisterer registerer(
        name_.c_str(), help_.c_str(), __FILE__, &value_.emplace<T>(), &default_.emplace<T>());
  }

  Option option_;
  std::string name_;
  std::string help_;
  OptionValue value_;
  OptionValue default_;
};

struct FlagWord {
  const Option* option;
  std::optional<std::string> value;
};

// "-" is standard input, and "-1" a number.
bool IsFlag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && (word[1] == '-' || absl::ascii_isalpha(word[1]));
}

std::string_view NameInFlag(std::string_view word) {
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  return word.substr(0, word.find('='));
}

FlagWord ReadFlagWord(std::string_view word, std::span<const Option> options) {
  const std::string_view name = NameInFlag(word);
  const size_t equals = word.find('=');
  if (const Option* option = FindOption(options, name)) {
    if (equals != std::string_view::npos) return {option, std::string(word.substr(equals + 1))};
    if (option->type() == OptionType::kBoolean) return {option, "true"};
    return {option, std::nullopt};
  }
  if (name.starts_with("no-") || name.starts_with("no_")) {
    const Option* option = FindOption(options, name.substr(3));
    if (option != nullptr && option->type() == OptionType::kBoolean) {
      if (equals == std::string_view::npos) return {option, "false"};
      throw UsageError("--{} takes no value", name);
    }
  }
  const std::string_view nearest = NearestOption(name, options);
  throw UsageError("unknown flag {}{}", word.substr(0, equals),
                   nearest.empty() ? "" : fmt::format("; did you mean {}?", FlagName(nearest)));
}

}  // namespace

CommandLine ParseFlags(std::span<const std::string> words, std::span<const Option> options) {
  static std::deque<RegisteredFlag> flags;
  for (const Option& option : options) flags.emplace_back(option);

  CommandLine line;
  bool flags_ended = false;
  for (size_t i = 0; i < words.size(); ++i) {
    if (flags_ended || !IsFlag(words[i])) {
      line.arguments.push_back(words[i]);
      continue;
    }
    flags_ended = words[i] == "--";
    if (flags_ended) continue;
    auto [option, value] = ReadFlagWord(words[i], options);
    const std::string_view name = option->field().name;
    if (!value) {
      if (++i == words.size() || words[i].starts_with("--")) {
        throw UsageError("{} needs a value", FlagName(name));
      }
      value = words[i];
    }
    const auto earlier = line.given.emplace(name, *value).first;
    if (!option->repeated() && earlier->second != *value) {
      throw UsageError("{} takes one value, but was given '{}' and '{}'", FlagName(name),
                       earlier->second, *value);
    }
    flags[option - options.data()].Set(*value);
  }
  return line;
}

}  // namespace rankfold
