// How a struct declares its members once, for flags, TOML, HTTP, help, JSON and the model file:
//
//   struct PageOptions {
//     int64_t top = 10;
//     static void Fields(auto& self, auto&& visit) {
//       visit(self.top, {.name = "top", .help = "how many results", .min = 1});
//     }
//   };
//
// An option is a bool, int64_t, double, std::string, named enum, or a std::optional or std::vector
// of one. A group of options is shared by calling its Fields on a member. Results may also nest.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "engine/base/error.h"

namespace rankfold {

struct Field {
  std::string_view name;   // snake_case; the flag is the same with hyphens
  std::string_view help;   // a phrase in lower case
  std::string_view value;  // what help calls the value, such as "ITEM"
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  bool local =
      false;  // a path, or otherwise for the machine's owner alone: never offered over HTTP
};

// The option as a user types it: "--min-score".
inline std::string FlagName(std::string_view name) {
  std::string flag = "--" + std::string(name);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

// An enum is named by a function `constexpr std::array EnumNames(TheEnum)` beside it.
template <class T>
concept NamedEnum = requires(T value) {
  EnumNames(value);
};

template <NamedEnum T>
constexpr std::string_view NameOf(T value) {
  return EnumNames(value)[static_cast<size_t>(value)];
}

template <NamedEnum T>
constexpr std::optional<T> EnumFromName(std::string_view name) {
  const auto names = EnumNames(T{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<T>(i);
  }
  return std::nullopt;
}

struct IgnoreField {
  void operator()(const auto& /*member*/, const Field& /*field*/) const {}
};

template <class T>
concept HasFields = requires(T& value) {
  T::Fields(value, IgnoreField{});
};

// Calls visit(member, field) for each member; the members are const if `value` is.
template <class T>
void ForEachField(T& value, auto&& visit) {
  std::remove_const_t<T>::Fields(value, visit);
}

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;
template <class T>
inline constexpr bool kIsVector = false;
template <class T>
inline constexpr bool kIsVector<std::vector<T>> = true;

// Throws UsageError unless `value` is finite and within the field's range.
void CheckRange(double value, const Field& field);

// Checks the range of every number in `options`. Each verb starts with this.
template <HasFields T>
void CheckOptions(const T& options) {
  ForEachField(options, []<class Member>(const Member& member, const Field& field) {
    if constexpr (std::is_arithmetic_v<Member>) {
      CheckRange(static_cast<double>(member), field);
    } else if constexpr (kIsOptional<Member>) {
      if constexpr (std::is_arithmetic_v<typename Member::value_type>) {
        if (member) CheckRange(static_cast<double>(*member), field);
      }
    }
  });
}

}  // namespace rankfold
