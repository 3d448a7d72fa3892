#include "tools/python/convert.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <cmath>
#include <optional>

namespace rankfold {
namespace {

std::string_view Utf8Of(py::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw py::error_already_set();
  return {bytes, static_cast<size_t>(size)};
}

// Also NumPy's, but neither a bool nor an array.
bool IsInteger(py::handle value) {
  return PyIndex_Check(value.ptr()) != 0 && !PyBool_Check(value.ptr()) &&
         PySequence_Check(value.ptr()) == 0;
}

std::string Printed(py::handle value) { return py::str(value); }

// Also of a whole float, which pandas makes of an integer.
std::optional<std::string> DigitsOf(py::handle value) {
  if (IsInteger(value)) return Printed(value);
  if (!py::isinstance<py::float_>(value)) return std::nullopt;
  const auto number = value.cast<double>();
  if (number != std::trunc(number) || std::abs(number) >= 0x1p53) return std::nullopt;
  return std::to_string(static_cast<int64_t>(number));
}

void SetOne(const Option& option, py::handle value) {
  if (py::isinstance<py::str>(value)) return option.Set(std::string(Utf8Of(value)));
  if (std::optional<std::string> digits = DigitsOf(value)) return option.Set(*digits);
  if (option.type() == OptionType::kBoolean)
    return option.Set(py::cast<bool>(py::bool_(value.cast<py::object>())));
  if (option.type() == OptionType::kNumber && PyNumber_Check(value.ptr()) != 0) {
    return option.Set(py::float_(value.cast<py::object>()).cast<double>());
  }
  if (!py::hasattr(value, "__fspath__")) option.Refuse(py::repr(value).cast<std::string>());
  option.Set(Printed(value.attr("__fspath__")()));
}

void SetMany(const Option& option, py::handle values) {
  option.SetEmptyList();
  const bool takes_pairs = option.field().value.find('=') != std::string_view::npos;
  if (!takes_pairs || !py::hasattr(values, "items")) {
    for (const py::handle value : values) SetOne(option, value);
    return;
  }
  for (const py::handle pair : values.attr("items")()) {
    const py::object key = pair[py::int_(0)];
    option.Set(DigitsOf(key).value_or(Printed(key)) + "=" + Printed(pair[py::int_(1)]));
  }
}

}  // namespace

void SetOptions(std::span<const Option> options, const py::dict& keywords) {
  for (const auto& [key, value] : keywords) {
    const std::string_view name = Utf8Of(key);
    const Option* option = FindOption(options, name);
    if (option == nullptr) {
      const std::string_view nearest = NearestOption(name, options);
      throw UsageError("there is no option {}{}", name,
                       nearest.empty() ? "" : fmt::format("; did you mean {}?", nearest));
    }
    if (value.is_none()) continue;
    const bool many = !py::isinstance<py::str>(value) && py::isinstance<py::iterable>(value);
    if (many && !option->repeated()) option->Refuse(py::repr(value).cast<std::string>());
    many ? SetMany(*option, value) : SetOne(*option, value);
  }
}

Strings StringsFrom(py::handle column, std::string_view noun) {
  Strings strings;
  if (py::isinstance<py::buffer>(column)) {
    const Borrowed<int64_t> numbers(column.cast<py::buffer>());
    const py::gil_scoped_release released;
    for (const int64_t number : numbers.values()) {
      const fmt::format_int text(number);
      strings.Add({text.data(), text.size()});
    }
    return strings;
  }
  for (const py::handle value : column) {
    if (py::isinstance<py::str>(value)) {
      strings.Add(Utf8Of(value));
    } else if (const std::optional<std::string> digits = DigitsOf(value)) {
      strings.Add(*digits);
    } else {
      throw InputError("row {}: the {} is {}, which is neither text nor a whole number",
                       strings.size(), noun, py::repr(value).cast<std::string>());
    }
  }
  return strings;
}

py::object TextOf(std::string_view text) {
  PyObject* object = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (object == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

py::handle NameObject(std::string_view name) {
  // The objects are never released, because the interpreter is gone when statics are destroyed.
  static absl::flat_hash_map<const char*, py::handle> objects;
  py::handle& object = objects[name.data()];
  if (!object) object = TextOf(name).release();
  return object;
}

}  // namespace rankfold
