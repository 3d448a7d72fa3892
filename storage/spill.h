// Where a transaction keeps what does not fit in a bounded amount of memory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file.h"
#include "storage/row.h"

namespace rankfold {

// Bytes that are appended, and read back by any number of threads. A small one makes no file.
class Spill {
 public:
  explicit Spill(std::string folder) : folder_(std::move(folder)) {}

  uint64_t size() const { return written_ + tail_.size(); }
  void Append(std::string_view bytes);
  // Appends to `out`.
  void Read(uint64_t offset, size_t size, std::string& out) const;

 private:
  std::string folder_;
  std::optional<File> file_;
  uint64_t written_ = 0;
  std::string tail_;
};

// An external sort of entries by row. Entries gather into runs, each spilled as one packed part for
// each of its rows; a range of rows is then read back from all runs at once.
class EntrySorter {
 public:
  explicit EntrySorter(std::string folder) : spill_(std::move(folder)) {}

  // The entries from now on are those of one file or request.
  void BeginSource(Rule rule);
  // Forgets the current source.
  void DropSource();
  // `times` may be empty.
  void Add(std::span<const Number> rows, std::span<const Number> columns,
           std::span<const double> values, std::span<const Time> times);

  // Ends the input, and returns the bounds of ranges of rows that each have about `range_bytes`.
  std::vector<Number> Finish(size_t range_bytes);
  // Gives each row from `first` up to `end` its parts, oldest first. For any number of threads.
  void Read(Number first, Number end,
            const std::function<void(Number row, std::string_view parts)>& visit) const;

 private:
  struct Mark {
    Number row;
    uint64_t offset;
  };
  struct Run {
    int source;
    std::vector<Mark> marks;  // every few kilobytes, from its start
    uint64_t end = 0;
  };
  void SpillRun();

  Spill spill_;
  std::vector<Run> runs_;
  int source_ = 0;
  Rule rule_ = Rule::kRating;
  // The run being gathered. The last two reach only as far as the last value that is not 1, or
  // time.
  std::vector<uint64_t> keys_, scratch_;
  std::vector<Number> columns_;
  std::vector<double> values_;
  std::vector<Time> times_;
};

}  // namespace rankfold
