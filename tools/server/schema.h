// JSON Schemas, in the dialect of OpenAPI 3.0, made from the declarations of options and results.
#pragma once

#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "api/json.h"
#include "tools/common/option.h"

namespace rankfold {

struct Property {
  std::string_view name;
  std::string schema;
  bool required = false;
};

std::string ObjectSchema(const std::vector<Property>& properties);
std::string ArraySchema(std::string_view element);
std::string OptionSchema(const Option& option);

// Of what AppendJson writes for a T.
template <class T>
std::string SchemaOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return R"({"type":"boolean"})";
  } else if constexpr (std::is_integral_v<T>) {
    return R"({"type":"integer"})";
  } else if constexpr (std::is_floating_point_v<T>) {
    return R"({"type":"number","nullable":true})";
  } else if constexpr (NamedEnum<T>) {
    const auto names = EnumNames(T{});
    return R"({"type":"string","enum":)" + ToJson(std::vector(names.begin(), names.end())) + '}';
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return R"({"type":"string"})";
  } else if constexpr (kIsOptional<T>) {
    return SchemaOf<typename T::value_type>();
  } else if constexpr (kIsVector<T>) {
    return ArraySchema(SchemaOf<typename T::value_type>());
  } else {
    std::vector<Property> properties;
    const T value{};
    ForEachField(value, [&]<class Member>(const Member& /*member*/, const Field& field) {
      properties.push_back({field.name, SchemaOf<Member>(), !kIsOptional<Member>});
    });
    return ObjectSchema(properties);
  }
}

}  // namespace rankfold
