// Splits delimited text into rows of cells, as RFC 4180 has it, and as people bend it: blanks
// around a cell do not count, and a cell that only starts with a quoted word keeps its quotes.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

class Splitter {
 public:
  static constexpr std::string_view kBlanks = " ";    // any run of spaces and tabs
  static constexpr std::string_view kNothing = "\n";  // a row is one cell

  explicit Splitter(std::string_view delimiter);

  // Splits the first row of a Source's window into `cells`, which last until the next call. Returns
  // the row's size, or 0 if a quote is open at the end of the window and more text follows.
  size_t Split(std::string_view window, bool ended, std::vector<std::string_view>& cells);

  // Of the last row.
  int64_t line_ends() const { return line_ends_; }
  bool has_open_quote() const { return has_open_quote_; }

 private:
  enum class Quoted : uint8_t { kYes, kNo, kUnfinished };

  const char* SkipBlanks(const char* next) const;
  bool EndsCell(const char* next) const;
  const char* FindCellEnd(const char* next) const;
  Quoted TakeQuoted(const char*& next, const char* end, bool ended, std::string_view& cell);

  std::string delimiter_;
  uint64_t first_bytes_;  // the delimiter's first byte, eight times
  bool blanks_;
  int64_t line_ends_ = 0;
  bool has_open_quote_ = false;
  std::deque<std::string> unescaped_;
  size_t unescaped_used_ = 0;
};

}  // namespace rankfold
