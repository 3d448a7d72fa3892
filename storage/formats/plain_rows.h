// Splits the rows that need none of Splitter's rules, which in most files is all of them. Every
// byte that could matter is found ahead with SIMD, so a cell then costs one comparison.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "storage/formats/splitter.h"

namespace rankfold {

class PlainRows {
 public:
  explicit PlainRows(std::string_view delimiter)
      : delimiter_(delimiter[0]),
        usable_(delimiter.size() == 1 && delimiter != Splitter::kNothing),
        blanks_(delimiter == Splitter::kBlanks) {}

  // As Splitter::Split, if the first row of a Source's window is one line of just so many cells,
  // with no quote, and no blank at the edge of a cell. Otherwise returns 0.
  size_t Split(std::string_view window, std::span<std::string_view> cells) {
    if (window.data() != expected_ && !Seek(window)) return 0;
    const char* const base = base_;
    const uint16_t* mark = mark_;
    const char* begin = window.data();
    const char* end = nullptr;
    for (size_t i = 0;; begin = end + 1) {
      end = base + *mark++;
      while (*end != delimiter_ && *end != '\n' && IsInCell(begin, end)) end = base + *mark++;
      if (blanks_ && end == begin) return 0;
      cells[i] = {begin, static_cast<size_t>(end - begin)};
      if (++i == cells.size()) break;
      if (*end != delimiter_) return 0;
    }
    if (*end == '\r' && end[1] == '\n') end = base + *mark++;
    if (*end != '\n') return 0;
    mark_ = mark;
    expected_ = end + 1 < marked_end_ ? end + 1 : nullptr;
    return end + 1 - window.data();
  }

  // Call it when the window has moved.
  void Forget() { expected_ = marked_end_ = nullptr; }

 private:
  bool IsInCell(const char* begin, const char* mark) const {
    return *mark == ' ' && mark != begin && mark[1] != delimiter_ &&
           static_cast<unsigned char>(mark[1]) > ' ';
  }
  bool Seek(std::string_view window);

  char delimiter_;
  bool usable_;
  bool blanks_;
  // Offsets from base_ of each delimiter and each byte up to '"', in the lines before marked_end_.
  std::vector<uint16_t> marks_;
  const char* base_ = nullptr;
  const char* marked_end_ = nullptr;
  const char* expected_ = nullptr;  // the row whose first mark is mark_
  const uint16_t* mark_ = nullptr;  // null if no line ends before marked_end_
};

}  // namespace rankfold
