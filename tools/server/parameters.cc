#include "tools/server/parameters.h"

#include <absl/strings/str_replace.h>
#include <simdjson.h>

#include <charconv>

#include "tools/server/limits.h"

namespace rankfold {
namespace {

// Takes the text before the first `separator` off `rest`.
std::string_view TakePart(std::string_view& rest, char separator) {
  const std::string_view part = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  return part;
}

// `plus` is what '+' stands for: a space in a query string, and itself in a path.
std::string PercentDecoded(std::string_view text, char plus) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i] == '+' ? plus : text[i];
    if (text[i] == '%') {
      const char* digits = text.data() + i + 1;
      i += 2;
      if (i >= text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
        throw UsageError("'{}' in the URL has a stray %: write it as %25", text);
      }
    }
    decoded += static_cast<char>(byte);
  }
  if (!simdjson::validate_utf8(decoded)) throw UsageError("'{}' in the URL is not UTF-8", text);
  return decoded;
}

// Sets the options of one query.
class ParameterReader {
 public:
  explicit ParameterReader(std::span<const Option> options)
      : options_(options), counts_(options.size()) {}

  void ReadUrl(const Request& request, std::string_view pattern) {
    for (std::string_view path = request.path; !pattern.empty();) {
      const std::string_view name = TakePart(pattern, '/');
      const std::string_view value = TakePart(path, '/');
      if (!name.starts_with('{')) continue;
      Set(Find(name.substr(1, name.size() - 2)), PercentDecoded(value, '+'));
    }
    for (std::string_view query = request.query; !query.empty();) {
      std::string_view value = TakePart(query, '&');
      if (value.empty()) continue;
      const Option& option = Find(PercentDecoded(TakePart(value, '='), ' '));
      if (value.empty() && option.type() == OptionType::kBoolean) value = "true";
      value.empty() && option.repeated() ? MakeList(option)
                                         : Set(option, PercentDecoded(value, ' '));
    }
  }

  void ReadObject(simdjson::dom::element query) {
    if (!query.is_object())
      throw UsageError("a query must be a JSON object, such as {{\"top\":5}}");
    for (const auto& [name, value] : simdjson::dom::object(query)) {
      const Option& option = Find(name);
      if (option.repeated() && value.is_array()) {
        MakeList(option);
        for (const auto element : simdjson::dom::array(value)) SetFromJson(option, element);
      } else if (value.is_object() && option.field().value.find('=') != std::string_view::npos) {
        MakeList(option);
        for (const auto& [key, number] : simdjson::dom::object(value)) {
          Set(option, fmt::format("{}={}", key, simdjson::minify(number)));
        }
      } else if (!value.is_null()) {
        SetFromJson(option, value);
      }
    }
  }

 private:
  const Option& Find(std::string_view name) const {
    if (const Option* option = FindOption(options_, name)) return *option;
    std::string known;
    for (const Option& option : options_) {
      known.append(known.empty() ? "" : ", ").append(option.field().name);
    }
    throw UsageError("unknown parameter '{}'; this route takes {}", name.substr(0, 100),
                     known.empty() ? "none" : known);
  }

  size_t& CountOf(const Option& option) { return counts_[&option - options_.data()]; }

  void MakeList(const Option& option) {
    if (CountOf(option) == 0) option.SetEmptyList();
  }

  void Set(const Option& option, const OptionValue& value) {
    const std::string_view name = option.field().name;
    const size_t count = ++CountOf(option);
    if (count > 1 && !option.repeated()) throw UsageError("{} is given twice", name);
    if (count > kMaxListValues) throw UsageError("{} may have {} values", name, kMaxListValues);
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && text->size() > kMaxValueBytes) {
      throw UsageError("{} may take {} KiB", name, kMaxValueBytes >> 10);
    }
    option.Set(value);
  }

  // A whole number may stand for an id. Nothing else changes its type.
  void SetFromJson(const Option& option, simdjson::dom::element value) {
    const bool is_text = option.type() == OptionType::kText;
    const bool is_boolean = option.type() == OptionType::kBoolean;
    if (value.is_string() && is_text) return Set(option, std::string(std::string_view(value)));
    if (value.is_bool() && is_boolean) return Set(option, bool(value));
    if (value.is_int64() && !is_boolean) return Set(option, int64_t(value));
    if (value.is_uint64() && is_text) return Set(option, std::to_string(uint64_t(value)));
    if (value.is_number() && !is_boolean) return Set(option, double(value));
    option.Refuse(simdjson::minify(value).substr(0, 100));
  }

  std::span<const Option> options_;
  std::vector<size_t> counts_;  // of the values that each option was given
};

simdjson::dom::element ParseQueries(simdjson::dom::parser& parser, const std::string& body) {
  simdjson::dom::element root;
  simdjson::error_code error = parser.allocate(body.size(), kMaxQueryDepth);
  if (error == simdjson::SUCCESS) error = parser.parse(body).get(root);
  if (error == simdjson::DEPTH_ERROR) {
    throw UsageError("the JSON is nested more than {} deep", kMaxQueryDepth);
  }
  if (error != simdjson::SUCCESS) {
    throw UsageError("the body is not valid JSON: {}", simdjson::error_message(error));
  }
  return root;
}

}  // namespace

bool MatchesPath(std::string_view pattern, std::string_view path) {
  if (!pattern.ends_with('}')) return pattern == path;
  if (path.ends_with('/')) return false;
  while (!pattern.empty()) {
    const std::string_view wanted = TakePart(pattern, '/');
    const std::string_view given = TakePart(path, '/');
    if (wanted.starts_with('{') ? given.empty() : wanted != given) return false;
  }
  return path.empty();
}

bool IsBatch(const Request& request) {
  const size_t first = request.body.find_first_not_of(" \t\r\n");
  return first != std::string::npos && request.body[first] == '[';
}

void ReadParameters(const Request& request, std::string_view pattern,
                    std::span<const Option> options, const std::function<void()>& take) {
  const auto read = [&](const simdjson::dom::element* query) {
    ParameterReader reader(options);
    reader.ReadUrl(request, pattern);
    if (query != nullptr) reader.ReadObject(*query);
    take();
  };
  if (request.body.empty()) return read(nullptr);
  simdjson::dom::parser parser;
  const simdjson::dom::element root = ParseQueries(parser, request.body);
  if (!root.is_array()) return read(&root);

  const simdjson::dom::array batch(root);
  if (batch.size() > kMaxBatch) throw UsageError("a batch may have {} queries", kMaxBatch);
  size_t number = 0;
  for (const simdjson::dom::element query : batch) {
    try {
      ++number;
      read(&query);
    } catch (const UsageError& error) {
      throw UsageError("query {}: {}", number, error.what());
    }
  }
}

std::string WithParameterNames(std::string message, std::span<const Option> options) {
  std::vector<std::pair<std::string, std::string>> names;
  for (const Option& option : options) {
    // After a space, or at the start of the message; not at the start of a quoted id.
    for (const std::string before : {" ", ":\""}) {
      names.emplace_back(before + FlagName(option.field().name),
                         before + std::string(option.field().name));
    }
  }
  absl::StrReplaceAll(names, &message);
  return message;
}

}  // namespace rankfold
