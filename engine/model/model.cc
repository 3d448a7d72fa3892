#include "engine/model/model.h"

#include <string>
#include <type_traits>

#include "engine/base/error.h"

namespace rankfold {
namespace {

template <class T>
constexpr bool kIsArray = false;
template <class T>
constexpr bool kIsArray<Array<T>> = true;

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

}  // namespace

void ModelSummary::Describe(const Svd& svd) {
  rank = static_cast<int64_t>(svd.singular_values.size());
  solver = svd.solver;
  singular_values = svd.singular_values;
  worst_residual = svd.worst_residual;
  spectral_error = svd.spectral_error;
  frobenius_error = svd.frobenius_error;
}

ArrayTable Model::ToTable() const {
  ArrayTable table;
  Store(*this, "", table);
  return table;
}

Model Model::FromTable(const ArrayTable& table) {
  Model model;
  Restore(model, "", table);
  return model;
}

}  // namespace rankfold
