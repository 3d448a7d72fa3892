// What the readers' errors are made of. They are thrown without file and line, which Source adds.
#pragma once

#include <string>
#include <string_view>

#include "engine/base/error.h"
#include "storage/formats/limits.h"

namespace rankfold {

// A fault that leaving out a row would not mend, so --skip-bad-rows does not pass over it.
struct FileError : InputError {
  using InputError::InputError;
};

// A fault that --skip-bad-rows would have passed over.
struct RowError : InputError {
  using InputError::InputError;
};

// A user's text as a message shows it: in quotes, cut short, and with no control characters.
std::string Excerpt(std::string_view text);

[[noreturn]] void RefuseId(std::string_view id, std::string_view noun);

// For an id that is known to be UTF-8.
inline void CheckIdLength(std::string_view id, std::string_view noun) {
  if (id.empty() || id.size() > kMaxIdBytes) RefuseId(id, noun);
}

}  // namespace rankfold
