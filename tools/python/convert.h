// Between Python's objects and the API's structs. Arrays cross as plain buffers, so that the module
// works with any version of NumPy. Everything here needs the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/fields.h"
#include "engine/base/strings.h"
#include "tools/common/option.h"

namespace rankfold {

namespace py = pybind11;

// Sets options from keyword arguments; None leaves one as it is. Throws UsageError.
void SetOptions(std::span<const Option> options, const py::dict& keywords);

template <HasFields Options>
Options OptionsFrom(const py::dict& keywords) {
  // Binding costs microseconds, so it is kept. It is taken while in use, because reading a value
  // may run Python code that calls this again.
  struct Bound {
    Options values;
    std::vector<Option> options = BindOptions(values);
  };
  static std::unique_ptr<Bound> spare;
  std::unique_ptr<Bound> bound = spare ? std::move(spare) : std::make_unique<Bound>();
  SetOptions(bound->options, keywords);
  Options options = std::exchange(bound->values, {});
  spare = std::move(bound);
  return options;
}

// From a buffer of int64, or any iterable of str and int. An error names `noun` and the row.
Strings StringsFrom(py::handle column, std::string_view noun);

// A contiguous buffer of T, which stays alive and in place for as long as this does.
template <class T>
class Borrowed {
 public:
  explicit Borrowed(const py::buffer& buffer) : info_(buffer.request()) {
    if (info_.itemsize != sizeof(T) || PyBuffer_IsContiguous(info_.view(), 'C') == 0) {
      throw py::type_error("expected a contiguous array of another type");
    }
  }
  std::span<const T> values() const {
    return {static_cast<const T*>(info_.ptr), static_cast<size_t>(info_.size)};
  }
  std::vector<T> Copy() const { return {values().begin(), values().end()}; }

 private:
  py::buffer_info info_;
};

// Memory that numpy.frombuffer takes over.
struct Block {
  std::shared_ptr<void> owner;
  void* data = nullptr;
  size_t bytes = 0;
};

template <class Container>
py::object BlockOf(Container values) {
  auto owner = std::make_shared<Container>(std::move(values));
  return py::cast(Block{owner, owner->data(), owner->size() * sizeof(*owner->data())});
}

py::object TextOf(std::string_view text);
// The same object for every call with one string literal.
py::handle NameObject(std::string_view name);

// As the JSON of the command line would be loaded.
template <class T>
py::object ToPython(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return py::cast(value);
  } else if constexpr (NamedEnum<T>) {
    return py::reinterpret_borrow<py::object>(NameObject(NameOf(value)));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return TextOf(value);
  } else if constexpr (kIsOptional<T>) {
    return value ? ToPython(*value) : py::none();
  } else if constexpr (HasFields<T>) {
    py::dict object;
    ForEachField(value, [&]<class Member>(const Member& member, const Field& field) {
      if constexpr (kIsOptional<Member>) {
        if (!member) return;
      }
      object[NameObject(field.name)] = ToPython(member);
    });
    return object;
  } else {
    py::list list(value.size());
    for (size_t i = 0; i < value.size(); ++i) list[i] = ToPython(value[i]);
    return list;
  }
}

}  // namespace rankfold
