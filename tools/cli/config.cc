#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "tools/cli/flags.h"

namespace rankfold {
namespace {

constexpr size_t kLargestConfig = 1 << 20;

toml::table ParseToml(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestConfig + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (file.good()) throw UsageError("{}: a config file may hold at most 1 MiB", path);
  if (!file.eof()) throw UsageError("cannot read {}: {}", path, std::strerror(errno));
  text.resize(file.gcount());
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw UsageError("{}:{}: not TOML in UTF-8 (lines such as name = \"value\"): {}", path,
                     error.source().begin.line, error.description());
  }
}

OptionValue ValueOf(const toml::node& node, const Option& option) {
  if (const auto* truth = node.as_boolean()) return truth->get();
  if (const auto* whole = node.as_integer()) return whole->get();
  if (const auto* number = node.as_floating_point()) return number->get();
  if (const auto* text = node.as_string()) return text->get();
  option.Refuse(node.is_array() ? "a list" : (node.is_table() ? "a table" : "a date or time"));
}

void SetFromNode(const Option& option, const toml::node& node) {
  if (option.repeated()) option.SetEmptyList();
  if (option.repeated() && node.is_array()) {
    for (const toml::node& element : *node.as_array()) option.Set(ValueOf(element, option));
  } else {
    option.Set(ValueOf(node, option));
  }
}

class ConfigReader {
 public:
  ConfigReader(const std::string& path, std::span<const std::string_view> commands,
               const CommandLine& line, std::span<const Option> options)
      : path_(path), commands_(commands), line_(line), options_(options) {}

  void Read(const toml::table& table, bool is_top) const {
    std::set<const Option*> seen;
    for (const auto& [key, node] : table) {
      try {
        if (is_top && node.is_table()) {
          CheckTableName(key.str());
          continue;
        }
        const Option& option = Find(key.str());
        if (!seen.insert(&option).second) throw UsageError("'{}' is set twice", key.str());
        if (!line_.given.contains(option.field().name)) SetFromNode(option, node);
      } catch (const UsageError& error) {
        throw UsageError("{}:{}: {}", path_, key.source().begin.line, error.what());
      }
    }
  }

 private:
  static std::string Hint(std::string_view nearest) {
    return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
  }

  void CheckTableName(std::string_view name) const {
    if (std::find(commands_.begin(), commands_.end(), name) != commands_.end()) return;
    throw UsageError("the table [{}] is not named after a command{}", name,
                     Hint(NearestName(name, commands_)));
  }

  const Option& Find(std::string_view key) const {
    if (key == "config") throw UsageError("a config file cannot name another");
    if (const Option* option = FindOption(options_, key)) return *option;
    throw UsageError("unknown key '{}'{}", key, Hint(NearestOption(key, options_)));
  }

  const std::string& path_;
  std::span<const std::string_view> commands_;
  const CommandLine& line_;
  std::span<const Option> options_;
};

}  // namespace

void ReadConfig(const std::string& path, std::string_view command,
                std::span<const std::string_view> commands, const CommandLine& line,
                std::span<const Option> options) {
  const toml::table top = ParseToml(path);
  const ConfigReader reader(path, commands, line, options);
  reader.Read(top, true);
  if (const toml::table* own = top[command].as_table()) reader.Read(*own, false);
}

}  // namespace rankfold
