#include "tools/common/option.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "engine/text/distance.h"

namespace rankfold {
namespace {

std::string WithUnderscores(std::string_view name) {
  std::string plain(name);
  std::replace(plain.begin(), plain.end(), '-', '_');
  return plain;
}

}  // namespace

void Option::Set(const OptionValue& value) const {
  OptionValue converted = Convert(value);
  if (const auto* whole = std::get_if<int64_t>(&converted)) {
    CheckRange(static_cast<double>(*whole), field_);
  } else if (const auto* number = std::get_if<double>(&converted)) {
    CheckRange(*number, field_);
  } else if (!choices_.empty()) {
    auto& name = std::get<std::string>(converted);
    absl::AsciiStrToLower(&name);
    if (std::find(choices_.begin(), choices_.end(), name) == choices_.end()) Refuse(name);
  }
  store_(member_, &converted);
}

void Option::Refuse(std::string_view given) const {
  std::string rule = "text";
  if (type_ == OptionType::kBoolean) rule = "true or false";
  if (type_ == OptionType::kInteger) rule = "a whole number";
  if (type_ == OptionType::kNumber) rule = "a number";
  if (!choices_.empty()) rule = fmt::format("one of: {}", fmt::join(choices_, ", "));
  throw UsageError("{} is '{}', but must be {}", FlagName(field_.name), given, rule);
}

OptionValue Option::Convert(const OptionValue& value) const {
  if (value.index() == static_cast<size_t>(type_)) return value;
  if (const auto* text = std::get_if<std::string>(&value)) return Parse(*text);
  const std::string text = std::visit([](const auto& held) { return fmt::to_string(held); }, value);
  // The id 7.0 is not the id 7, and only text can say which was meant.
  if (type_ == OptionType::kText && !std::holds_alternative<int64_t>(value)) Refuse(text);
  return Parse(text);
}

OptionValue Option::Parse(const std::string& text) const {
  bool truth = false;
  int64_t whole = 0;
  double number = 0;
  if (type_ == OptionType::kText) return text;
  if (type_ == OptionType::kBoolean && absl::SimpleAtob(text, &truth)) return truth;
  if (type_ == OptionType::kInteger && absl::SimpleAtoi(text, &whole)) return whole;
  if (type_ == OptionType::kNumber && absl::SimpleAtod(text, &number)) return number;
  Refuse(text);
}

const Option* FindOption(std::span<const Option> options, std::string_view name) {
  const std::string wanted = WithUnderscores(name);
  for (const Option& option : options) {
    if (option.field().name == wanted) return &option;
  }
  return nullptr;
}

std::string_view NearestName(std::string_view typed, std::span<const std::string_view> names) {
  constexpr size_t kLongestName = 64;
  const std::string plain = absl::AsciiStrToLower(WithUnderscores(typed.substr(0, kLongestName)));
  std::string_view nearest;
  size_t limit = plain.size() / 3 + 2;
  for (const std::string_view name : names) {
    const bool begun = plain.size() >= 3 && (name.starts_with(plain) || plain.starts_with(name));
    const size_t distance = std::min(EditDistance(plain, name), begun ? 2 : limit);
    if (distance < std::min(limit, plain.size())) {
      nearest = name;
      limit = distance;
    }
  }
  return nearest;
}

std::string_view NearestOption(std::string_view typed, std::span<const Option> options) {
  std::vector<std::string_view> names;
  for (const Option& option : options) names.push_back(option.field().name);
  return NearestName(typed, names);
}

}  // namespace rankfold
