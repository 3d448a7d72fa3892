// Fits text into cells and lines, and keeps users' text as text, on a terminal and in a
// spreadsheet.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

// One line: line breaks and tabs become spaces; other control characters, overrides of the writing
// direction and bytes that are not UTF-8 become U+FFFD.
std::string PrintableText(std::string_view text);

// The columns that printable text takes on a terminal.
size_t DisplayWidth(std::string_view text);

// Printable text cut to at most `width` columns, with an ellipsis if it was longer.
std::string Shortened(std::string_view text, size_t width);

// The parts of `text` between separators, without the empty ones.
std::vector<std::string_view> SplitAt(std::string_view text, char separator);

// Printable text as lines of at most `width` columns, or of one longer word.
std::vector<std::string> WrapText(std::string_view text, size_t width);

// Quotes as RFC 4180 does, and puts ' before a cell that a spreadsheet would run as a formula.
void AppendCsvCell(std::string& out, std::string_view text);

}  // namespace rankfold
