// The exceptions that rankfold throws. Each front end maps them to its own codes in one place.
// A message is one sentence in lower case that names the cause and, where there is one, the cure.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace rankfold {

// Any failure; thrown as it is for those of the machine, such as a full disk.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Options that are out of range or do not go together.
struct UsageError : Error {
  using Error::Error;
};

// Data that cannot be read. From a file, the message starts "FILE:LINE: ".
struct InputError : Error {
  using Error::Error;
};

// An index, id or title that does not exist.
struct NotFoundError : Error {
  using Error::Error;
};

// The index is not ready for this: it has no model yet, or no data.
struct StateError : Error {
  using Error::Error;
};

// Another process holds what is needed; the same call may succeed later.
struct BusyError : Error {
  using Error::Error;
};

// A file of the index is damaged.
struct CorruptionError : Error {
  using Error::Error;
};

// The caller asked to stop, and nothing was changed.
struct Cancelled : Error {
  using Error::Error;
};

}  // namespace rankfold
