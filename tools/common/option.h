// The members of an options struct without their types, so that flags, TOML, HTTP and help are each
// plain functions over a list.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/base/fields.h"

namespace rankfold {

enum class OptionType { kBoolean, kInteger, kNumber, kText };
using OptionValue = std::variant<bool, int64_t, double, std::string>;

// Points at one member of a struct, which must outlive it.
class Option {
 public:
  template <class Member>
  Option(Member& member, const Field& field)
      : field_(field), member_(&member), store_([](void* target, const OptionValue* value) {
          Store(*static_cast<Member*>(target), value);
        }) {
    Describe<Member>();
    if constexpr (NamedEnum<Member>) {
      default_text_ = NameOf(member);
    } else if constexpr (!kIsOptional<Member> && !kIsVector<Member>) {
      default_text_ = fmt::format("{}", member);
    }
  }

  const Field& field() const { return field_; }
  OptionType type() const { return type_; }
  bool repeated() const { return repeated_; }
  // The names that an enum may take; otherwise empty.
  const std::vector<std::string_view>& choices() const { return choices_; }
  // The member's value when it was bound; empty for an optional or a list.
  const std::string& default_text() const { return default_text_; }

  // Sets the member, or adds to it if it is a list. Text is parsed, and a whole number may stand
  // for a number or for text. Throws UsageError for another type, or a value out of range.
  void Set(const OptionValue& value) const;
  // Makes a list empty, which for an optional list is not the same as absent.
  void SetEmptyList() const { store_(member_, nullptr); }
  // Throws the UsageError that says what kind of value is needed in place of `given`.
  [[noreturn]] void Refuse(std::string_view given) const;

 private:
  template <class T>
  void Describe() {
    if constexpr (kIsOptional<T> || kIsVector<T>) {
      repeated_ = kIsVector<T>;
      Describe<typename T::value_type>();
    } else if constexpr (NamedEnum<T>) {
      const auto names = EnumNames(T{});
      choices_.assign(names.begin(), names.end());
    } else if constexpr (std::is_same_v<T, bool>) {
      type_ = OptionType::kBoolean;
    } else if constexpr (std::is_arithmetic_v<T>) {
      type_ = std::is_integral_v<T> ? OptionType::kInteger : OptionType::kNumber;
    }
  }

  // `value` is of the member's own type, or null to empty a list.
  template <class T>
  static void Store(T& member, const OptionValue* value) {
    if constexpr (kIsOptional<T>) {
      Store(member ? *member : member.emplace(), value);
    } else if constexpr (kIsVector<T>) {
      value == nullptr ? member.clear() : Store(member.emplace_back(), value);
    } else if constexpr (NamedEnum<T>) {
      member = EnumFromName<T>(std::get<std::string>(*value)).value_or(member);
    } else {
      member = std::get<T>(*value);
    }
  }

  OptionValue Convert(const OptionValue& value) const;
  OptionValue Parse(const std::string& text) const;

  Field field_;
  void* member_;
  void (*store_)(void* member, const OptionValue* value);
  OptionType type_ = OptionType::kText;
  bool repeated_ = false;
  std::vector<std::string_view> choices_;
  std::string default_text_;
};

template <HasFields T>
std::vector<Option> BindOptions(T& options) {
  std::vector<Option> bound;
  ForEachField(options,
               [&](auto& member, const Field& field) { bound.emplace_back(member, field); });
  return bound;
}

// Hyphens and underscores are the same. Null if there is no such option.
const Option* FindOption(std::span<const Option> options, std::string_view name);

// The name that a mistyped one most likely stands for; empty if none is near.
std::string_view NearestName(std::string_view typed, std::span<const std::string_view> names);
std::string_view NearestOption(std::string_view typed, std::span<const Option> options);

}  // namespace rankfold
