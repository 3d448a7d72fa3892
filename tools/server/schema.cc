#include "tools/server/schema.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "tools/server/limits.h"

namespace rankfold {

std::string ObjectSchema(const std::vector<Property>& properties) {
  std::vector<std::string> members;
  std::vector<std::string_view> required;
  for (const Property& property : properties) {
    members.push_back(fmt::format(R"("{}":{})", property.name, property.schema));
    if (property.required) required.push_back(property.name);
  }
  return fmt::format(R"({{"type":"object","additionalProperties":false,"properties":{{{}}}{}}})",
                     fmt::join(members, ","),
                     required.empty() ? "" : R"(,"required":)" + ToJson(required));
}

std::string ArraySchema(std::string_view element) {
  return fmt::format(R"({{"type":"array","items":{}}})", element);
}

std::string OptionSchema(const Option& option) {
  constexpr std::array kTypes = {"boolean", "integer", "number", "string"};
  const Field& field = option.field();
  std::string value = fmt::format(R"("type":"{}")", kTypes[static_cast<size_t>(option.type())]);
  if (!option.choices().empty()) value += R"(,"enum":)" + ToJson(option.choices());
  if (std::isfinite(field.min)) value += fmt::format(R"(,"minimum":{})", field.min);
  if (std::isfinite(field.max)) {
    const bool counts_results = field.name == "top";
    value += fmt::format(R"(,"maximum":{})",
                         counts_results ? std::min<double>(field.max, kMaxResults) : field.max);
  }
  if (const std::string& text = option.default_text(); !text.empty()) {
    value += R"(,"default":)" + (option.type() == OptionType::kText ? ToJson(text) : text);
  }
  if (option.repeated()) {
    value = fmt::format(R"("type":"array","maxItems":{},"items":{{{}}})", kMaxListValues, value);
  }
  return fmt::format(R"({{{},"description":{}}})", value, ToJson(field.help));
}

}  // namespace rankfold
