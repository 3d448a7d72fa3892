#include "storage/formats/json_objects.h"

#include <simdjson.h>

#include <deque>
#include <iterator>

#include "storage/formats/source.h"

namespace rankfold {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

static_assert(Source::kPadding >= simdjson::SIMDJSON_PADDING);

// Ends each element of an array; UTF-8 never holds this byte.
constexpr char kElementEnd = '\xff';

JsonType AppendJsonText(element value, std::string& text) {
  switch (value.type()) {
    case element_type::STRING:
      text += value.get_string().value_unsafe();
      return JsonType::kString;
    case element_type::INT64:
      text += std::to_string(value.get_int64().value_unsafe());
      return JsonType::kInteger;
    case element_type::UINT64:
      text += std::to_string(value.get_uint64().value_unsafe());
      return JsonType::kInteger;
    case element_type::DOUBLE: {
      const std::string number = fmt::format("{}", value.get_double().value_unsafe());
      text.append(number).append(number.find_first_of(".e") == std::string::npos ? ".0" : "");
      return JsonType::kReal;
    }
    case element_type::BOOL:
      text += value.get_bool().value_unsafe() ? "true" : "false";
      return JsonType::kBool;
    case element_type::NULL_VALUE:
      return JsonType::kNull;
    case element_type::OBJECT:
      return JsonType::kObject;
    case element_type::ARRAY:
      break;
  }
  JsonType type = JsonType::kStrings;
  const simdjson::dom::array elements = value.get_array().value_unsafe();
  for (const element inner : elements) {
    const JsonType inner_type = AppendJsonText(inner, text);
    if (inner_type == JsonType::kObject) return inner_type;
    if (inner_type != JsonType::kString) type = JsonType::kList;
    if (!inner.is_array() && !inner.is_null()) text += kElementEnd;
  }
  return type;
}

}  // namespace

std::vector<std::string> ListElements(std::string_view text) {
  std::vector<std::string> elements;
  for (size_t end = 0; (end = text.find(kElementEnd)) != std::string_view::npos;) {
    if (elements.size() == kMaxCells) {
      throw InputError("an array has more elements than the limit of {}", kMaxCells);
    }
    elements.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return elements;
}

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

class JsonParser::State {
 public:
  State() {
    if (parser_.allocate(0, kMaxJsonDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  element Parse(std::string_view json, bool padded) {
    element root;
    switch (parser_.parse(json.empty() ? "" : json.data(), json.size(), !padded).get(root)) {
      case simdjson::SUCCESS:
        return root;
      case simdjson::MEMALLOC:
        throw std::bad_alloc();
      case simdjson::DEPTH_ERROR:
        throw InputError("the JSON is nested deeper than the limit of {}", kMaxJsonDepth);
      case simdjson::UTF8_ERROR:
        throw InputError("the JSON is not valid UTF-8");
      case simdjson::NUMBER_ERROR:
        throw InputError("the JSON holds a number that is malformed or too large: {}",
                         Excerpt(json));
      default:
        throw InputError("this is not valid JSON: {}", Excerpt(json));
    }
  }

  std::span<const JsonMember> Flatten(element value) {
    simdjson::dom::object object;
    if (value.get(object) != simdjson::SUCCESS) throw InputError("this is not a JSON object");
    members_.clear();
    for (const simdjson::dom::key_value_pair field : object) {
      if (members_.size() == kMaxJsonKeys) {
        throw InputError("an object has more keys than the limit of {}", kMaxJsonKeys);
      }
      if (texts_.size() == members_.size()) texts_.emplace_back();
      std::string& text = texts_[members_.size()];
      JsonMember& member = members_.emplace_back(JsonMember{field.key, JsonType::kString});
      if (field.value.get(member.text) == simdjson::SUCCESS) continue;
      text.clear();
      member.type = AppendJsonText(field.value, text);
      member.text = member.type == JsonType::kObject ? std::string_view("{...}") : text;
    }
    return members_;
  }

 private:
  simdjson::dom::parser parser_;
  std::vector<JsonMember> members_;
  std::deque<std::string> texts_;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}
JsonParser::~JsonParser() = default;

std::span<const JsonMember> JsonParser::ParseObject(std::string_view json) {
  return state_->Flatten(state_->Parse(json, /*padded=*/true));
}

void JsonParser::ForEachObject(std::string_view json,
                               const std::function<void(std::span<const JsonMember>)>& visit) {
  const element root = state_->Parse(json, /*padded=*/false);
  simdjson::dom::array array;
  if (root.get(array) != simdjson::SUCCESS) return visit(state_->Flatten(root));
  size_t position = 0;
  try {
    for (const element value : array) {
      ++position;
      visit(state_->Flatten(value));
    }
  } catch (const InputError& error) {
    throw InputError("element {}: {}", position, error.what());
  }
}

}  // namespace rankfold
