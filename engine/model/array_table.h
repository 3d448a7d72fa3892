// Turns a struct of arrays into a table of named ones, and back; model.h says what it may hold.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "engine/base/array.h"
#include "engine/base/error.h"
#include "engine/base/fields.h"

namespace rankfold {
namespace array_table {

template <class T>
inline constexpr bool kIsArray = false;
template <class T>
inline constexpr bool kIsArray<Array<T>> = true;

// A member is stored under its dotted path; an enum as its name; a number as an array of one.
template <class T>
void Store(const T& value, const std::string& path, ArrayTable& table) {
  if constexpr (kIsArray<T>) {
    if (!value.empty()) table[path] = value.template As<std::byte>();
  } else if constexpr (kIsOptional<T>) {
    if (value) Store(*value, path, table);
  } else if constexpr (NamedEnum<T>) {
    Store(std::string(NameOf(value)), path, table);
  } else if constexpr (std::is_arithmetic_v<T>) {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    Store(std::vector<Stored>{value}, path, table);
  } else if constexpr (HasFields<T>) {
    ForEachField(value, [&](const auto& member, const Field& field) {
      Store(member, (path.empty() ? "" : path + ".").append(field.name), table);
    });
  } else {
    Store(Array<typename T::value_type>::Own(value), path, table);
  }
}

template <class T>
bool Restore(Array<T>& array, const std::string& path, const ArrayTable& table) {
  const auto found = table.find(path);
  if (found != table.end()) array = found->second.As<T>();
  return !array.empty();
}

// Returns whether the table held any of it.
template <class T>
bool Restore(T& value, const std::string& path, const ArrayTable& table) {
  if constexpr (kIsOptional<T>) {
    if (!Restore(value.emplace(), path, table)) value.reset();
    return value.has_value();
  } else if constexpr (NamedEnum<T>) {
    std::string name;
    if (!Restore(name, path, table)) return false;
    const std::optional<T> known = EnumFromName<T>(name);
    if (!known) throw Error("the model's {} is \"{}\", which needs a newer rankfold", path, name);
    value = *known;
    return true;
  } else if constexpr (std::is_arithmetic_v<T>) {
    Array<T> array;
    if (Restore(array, path, table)) value = array[0];
    return !array.empty();
  } else if constexpr (HasFields<T>) {
    bool any = false;
    ForEachField(value, [&](auto& member, const Field& field) {
      any |= Restore(member, (path.empty() ? "" : path + ".").append(field.name), table);
    });
    return any;
  } else {
    Array<typename T::value_type> array;
    if (!Restore(array, path, table)) return false;
    const auto values = array.Read();
    value.assign(values.begin(), values.end());
    return true;
  }
}

}  // namespace array_table

template <HasFields T>
ArrayTable TableOf(const T& value) {
  ArrayTable table;
  array_table::Store(value, "", table);
  return table;
}

// Shares the table's arrays. A member that the table lacks keeps its default.
template <HasFields T>
T OutOfTable(const ArrayTable& table) {
  T value;
  array_table::Restore(value, "", table);
  return value;
}

}  // namespace rankfold
