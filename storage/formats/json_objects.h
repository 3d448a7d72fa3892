// Parses JSON objects into flat members, for JSON Lines and HTTP bodies alike.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

enum class JsonType : uint8_t {
  kNull,
  kString,
  kInteger,
  kReal,
  kBool,
  kStrings,  // an array of strings
  kList,     // an array with numbers, nulls or further arrays
  kObject,   // an object, or an array with one
};

struct JsonMember {
  std::string_view key;
  JsonType type = JsonType::kNull;
  // A string's content, or another value as JSON spells it. For an array, see ListElements.
  std::string_view text;
};

// The values in the text of a kStrings or kList member, at any depth.
std::vector<std::string> ListElements(std::string_view text);

// By the JSON library's check, which is the quickest.
bool IsUtf8(std::string_view text);

// What it gives lasts until its next call. Bad JSON throws InputError.
class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  // `json` is one object, and lies in a Source's window.
  std::span<const JsonMember> ParseObject(std::string_view json);
  // `json` is one object or an array of them.
  void ForEachObject(std::string_view json,
                     const std::function<void(std::span<const JsonMember>)>& visit);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rankfold
