// Reads entries that a program holds in memory, as if they were a file.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/formats/entries.h"

namespace rankfold {

// Texts, or else borrowed whole numbers, which stand for their digits.
struct MemoryColumn {
  Strings texts;
  std::span<const int64_t> numbers;

  size_t size() const { return texts.size() + numbers.size(); }
};

struct MemoryEntries {
  MemoryColumn rows;
  MemoryColumn columns;
  std::optional<std::span<const double>> values;  // borrowed; without them, each is 1
  std::vector<Time> times;                        // as in EntryBatch, like the next two
  Strings declared_rows;
  Strings declared_columns;
};

// `name` stands for the path in messages and in the summary.
FileSummary ReadMemory(const std::string& name, const MemoryEntries& entries,
                       const Context& context, const EntrySink& sink);

// All of them as one valid batch.
EntryBatch BatchOf(const MemoryEntries& entries);

// As a file's column of times would be read. An error names the row, from 0.
std::vector<Time> ParseTimes(const MemoryColumn& cells, const std::string& format);

}  // namespace rankfold
