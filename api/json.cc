#include "api/json.h"

#include <unicode/utf8.h>

#include <array>
#include <charconv>
#include <cmath>

namespace rankfold {
namespace {

template <class T>
void AppendShortest(std::string& out, T number) {
  if (!std::isfinite(number)) {
    out += "null";
    return;
  }
  std::array<char, 32> text;
  out.append(text.data(), std::to_chars(text.begin(), text.end(), number).ptr);
}

}  // namespace

void AppendJsonString(std::string& out, std::string_view text) {
  out += '"';
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t copied = 0;
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    UChar32 code = 0;
    U8_NEXT(bytes, next, text.size(), code);
    if (code >= ' ' && code != '"' && code != '\\' && (code < 0x7F || code > 0x9F)) continue;
    out.append(text.substr(copied, start - copied));
    copied = next;
    if (code == '"' || code == '\\' || code == '\n') {
      out += '\\';
      out += code == '\n' ? 'n' : static_cast<char>(code);
    } else {
      out += fmt::format("\\u{:04x}", code < 0 ? 0xFFFD : code);
    }
  }
  out.append(text.substr(copied));
  out += '"';
}

void AppendJsonNumber(std::string& out, double number) { AppendShortest(out, number); }
void AppendJsonNumber(std::string& out, float number) { AppendShortest(out, number); }

}  // namespace rankfold
