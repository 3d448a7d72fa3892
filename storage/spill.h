// Where a transaction keeps what does not fit in a bounded amount of memory.
#pragma once

#include <cstdint>
#include <functional>
#include <future>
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

// An external sort of entries by row. Entries gather into runs, each sorted and spilled in packed
// blocks; a range of rows is then read back from all runs at once.
class EntrySorter {
 public:
  // The entries are oldest first, and the visitor may change them.
  using RowVisitor = std::function<void(Number row, std::span<const RowSource> sources,
                                        std::vector<Entry>& entries)>;

  // With more than one thread, a run is spilled while the next is gathered.
  EntrySorter(std::string folder, int threads) : spill_(std::move(folder)), threads_(threads) {}

  // The entries from now on are those of one file or request.
  void BeginSource(Rule rule);
  // Forgets the current source.
  void DropSource();
  // `times` may be empty.
  void Add(std::span<const Number> rows, std::span<const Number> columns,
           std::span<const double> values, std::span<const Time> times);

  // Ends the input, and returns the bounds of ranges of rows that each have about `range_bytes`.
  std::vector<Number> Finish(size_t range_bytes);
  // Visits each row from `first` up to `end`. For any number of threads.
  void Read(Number first, Number end, const RowVisitor& visit) const;

 private:
  struct Block {
    Number first_row;
    uint64_t offset;
  };
  struct Run {
    int source;
    Rule rule;
    std::vector<Block> blocks;
    uint64_t end = 0;
  };
  // The last two reach only as far as the last value that is not 1, or time.
  struct Unsorted {
    std::vector<uint64_t> keys;
    std::vector<Number> columns;
    std::vector<double> values;
    std::vector<Time> times;
  };
  void SpillAll();
  void SpillRun(Unsorted& entries);
  std::string ReadBlocks(const Run& run, Number first, Number end) const;

  Spill spill_;
  int threads_;
  std::vector<Run> runs_;
  int source_ = 0;
  Rule rule_ = Rule::kRating;
  Unsorted gathering_, spilling_;
  std::vector<uint64_t> scratch_;
  std::future<void> spilled_;  // last, so that it ends before what it uses
};

}  // namespace rankfold
