// Writes any value that declares its fields as one line of JSON.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "engine/base/fields.h"

namespace rankfold {

// Bytes that are not UTF-8 become U+FFFD, so the result is always valid.
void AppendJsonString(std::string& out, std::string_view text);
// The shortest text that reads back as the same number; null if it is not finite.
void AppendJsonNumber(std::string& out, double number);
void AppendJsonNumber(std::string& out, float number);

// An empty optional member is left out.
template <class T>
void AppendJson(std::string& out, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    out += std::to_string(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    AppendJsonNumber(out, value);
  } else if constexpr (NamedEnum<T>) {
    AppendJsonString(out, NameOf(value));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    AppendJsonString(out, value);
  } else if constexpr (kIsOptional<T>) {
    value ? AppendJson(out, *value) : void(out += "null");
  } else if constexpr (kIsVector<T>) {
    out += '[';
    for (size_t i = 0; i < value.size(); ++i) {
      if (i > 0) out += ',';
      AppendJson(out, value[i]);
    }
    out += ']';
  } else {
    out += '{';
    ForEachField(value, [&]<class Member>(const Member& member, const Field& field) {
      if constexpr (kIsOptional<Member>) {
        if (!member) return;
      }
      out.append(out.back() == '{' ? "\"" : ",\"").append(field.name).append("\":");
      AppendJson(out, member);
    });
    out += '}';
  }
}

template <class T>
std::string ToJson(const T& value) {
  std::string out;
  AppendJson(out, value);
  return out;
}

}  // namespace rankfold
