#include "storage/formats/splitter.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "storage/formats/source.h"

namespace rankfold {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101;
static_assert(std::endian::native == std::endian::little);

// The lowest bit of the result marks the first byte of `word` that is below `limit`.
uint64_t BytesBelow(uint64_t word, uint64_t limit) {
  return (word - kEachByte * limit) & ~word & (kEachByte * 0x80);
}

}  // namespace

Splitter::Splitter(std::string_view delimiter)
    : delimiter_(delimiter),
      first_bytes_(kEachByte * static_cast<unsigned char>(delimiter[0])),
      blanks_(delimiter == kBlanks) {}

inline const char* Splitter::SkipBlanks(const char* next) const {
  while (IsBlank(*next) && (blanks_ || !EndsCell(next))) ++next;
  return next;
}

inline bool Splitter::EndsCell(const char* next) const {
  if (*next != delimiter_[0]) return IsLineEnd(*next) || (blanks_ && *next == '\t');
  return delimiter_.size() == 1 || std::equal(delimiter_.begin(), delimiter_.end(), next);
}

// Eight bytes at a time, so that a short cell costs no branch that depends on its length.
inline const char* Splitter::FindCellEnd(const char* next) const {
  for (;;) {
    uint64_t word = 0;
    std::memcpy(&word, next, sizeof word);
    const uint64_t stops = BytesBelow(word, '\r' + 1) | BytesBelow(word ^ first_bytes_, 1);
    if (stops == 0) {
      next += sizeof word;
      continue;
    }
    next += std::countr_zero(stops) / 8;
    if (EndsCell(next)) return next;
    ++next;
  }
}

Splitter::Quoted Splitter::TakeQuoted(const char*& next, const char* end, bool ended,
                                      std::string_view& cell) {
  const std::string_view rest(next + 1, end);
  size_t close = rest.find('"');
  bool escapes = false;
  for (; close != std::string_view::npos && rest[close + 1] == '"'; escapes = true) {
    close = rest.find('"', close + 2);
  }
  const bool closed = close != std::string_view::npos;
  if (!closed && !ended) return Quoted::kUnfinished;
  cell = rest.substr(0, close);
  const int64_t line_ends = closed ? CountLineEnds(cell) : 1;
  const char* after = closed ? cell.data() + close + 1 : nullptr;
  if (closed && !blanks_) after = SkipBlanks(after);
  if (!closed || !EndsCell(after)) {
    // Files split by tabs or :: are mostly written with no thought of quoting.
    has_open_quote_ |= line_ends > 0 && delimiter_ != "\t" && delimiter_ != "::";
    return Quoted::kNo;
  }
  next = after;
  line_ends_ += line_ends;
  if (escapes) {
    if (unescaped_used_ == unescaped_.size()) unescaped_.emplace_back();
    std::string& plain = unescaped_[unescaped_used_++];
    plain.clear();
    for (size_t i = 0; i < cell.size(); i += cell[i] == '"' ? 2 : 1) plain += cell[i];
    cell = plain;
  }
  return Quoted::kYes;
}

size_t Splitter::Split(std::string_view window, bool ended, std::vector<std::string_view>& cells) {
  cells.clear();
  line_ends_ = 1;
  has_open_quote_ = false;
  unescaped_used_ = 0;
  const char* next = window.data();
  for (;; next += delimiter_.size()) {
    Quoted quoted = Quoted::kNo;
    if (static_cast<unsigned char>(*next) <= '"') {
      next = SkipBlanks(next);
      if (blanks_ && IsLineEnd(*next) && !cells.empty()) break;
      std::string_view cell;
      if (*next == '"') quoted = TakeQuoted(next, window.data() + window.size(), ended, cell);
      if (quoted == Quoted::kUnfinished) return 0;
      if (quoted == Quoted::kYes) cells.push_back(cell);
    }
    if (quoted == Quoted::kNo) {
      const char* const begin = next;
      const char* end = next = FindCellEnd(next);
      while (end > begin && IsBlank(end[-1])) --end;
      cells.emplace_back(begin, end);
    }
    if (IsLineEnd(*next)) break;
    if (cells.size() == kMaxCells) {
      throw FileError("a row has more cells than the limit of {}", kMaxCells);
    }
  }
  return next - window.data() + (next[0] == '\r' && next[1] == '\n' ? 2 : 1);
}

}  // namespace rankfold
