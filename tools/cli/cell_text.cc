#include "tools/cli/cell_text.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace rankfold {
namespace {

// Negative for bytes that are not UTF-8.
UChar32 NextCodePoint(std::string_view text, size_t& position) {
  UChar32 code = 0;
  U8_NEXT(reinterpret_cast<const uint8_t*>(text.data()), position, text.size(), code);
  return code;
}

bool IsPlainAscii(std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [](char byte) { return byte >= ' ' && byte <= '~'; });
}

size_t CodePointWidth(UChar32 code) {
  if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  const int32_t width = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

bool IsSignedNumber(std::string_view text) {
  if (!text.starts_with('+') && !text.starts_with('-')) return false;
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + 1, end, number);
  return parsed.ec == std::errc() && parsed.ptr == end && std::isfinite(number) && text[1] != '-';
}

bool IsFormula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  size_t position = 0;
  while (position < text.size()) {
    const UChar32 code = NextCodePoint(text, position);
    if (std::u32string_view(U"=+-@＝＋－＠").find(code) != std::u32string_view::npos) {
      return !IsSignedNumber(text);
    }
    if (code > ' ') return false;
  }
  return false;
}

}  // namespace

std::string PrintableText(std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  std::string printable;
  for (size_t next = 0; next < text.size();) {
    const size_t start = next;
    const UChar32 code = NextCodePoint(text, next);
    const bool turns_text =
        (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (code == '\n' || code == '\r' || code == '\t' || code == 0x2028 || code == 0x2029) {
      printable += ' ';
    } else if (code < ' ' || (code >= 0x7F && code <= 0x9F) || turns_text) {
      printable += "\uFFFD";
    } else {
      printable += text.substr(start, next - start);
    }
  }
  return printable;
}

size_t DisplayWidth(std::string_view text) {
  if (IsPlainAscii(text)) return text.size();
  size_t width = 0;
  for (size_t next = 0; next < text.size();) width += CodePointWidth(NextCodePoint(text, next));
  return width;
}

std::string Shortened(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  size_t end = 0;
  for (size_t next = 0, used = 0; (used += CodePointWidth(NextCodePoint(text, next))) < width;) {
    end = next;
  }
  return std::string(text.substr(0, end)) + "…";
}

std::vector<std::string_view> SplitAt(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find(separator, begin), text.size());
    if (end > begin) parts.push_back(text.substr(begin, end - begin));
  }
  return parts;
}

std::vector<std::string> WrapText(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (const std::string_view word : SplitAt(text, ' ')) {
    if (lines.empty() || DisplayWidth(lines.back()) + 1 + DisplayWidth(word) > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

void AppendCsvCell(std::string& out, std::string_view text) {
  // Semicolons and tabs separate cells in some spreadsheets.
  const bool quoted =
      text.starts_with(' ') || text.ends_with(' ') ||
      std::any_of(text.begin(), text.end(), [](char byte) {
        return byte == ',' || byte == '"' || byte == ';' || (byte >= '\t' && byte <= '\r');
      });
  if (quoted) out += '"';
  if (IsFormula(text)) out += '\'';
  for (size_t quote = 0; quoted && (quote = text.find('"')) != std::string_view::npos;) {
    out.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out += text;
  if (quoted) out += '"';
}

}  // namespace rankfold
