// Reads entries that a program holds in memory, as if they were a file.
#pragma once

#include <string>
#include <vector>

#include "storage/formats/entries.h"

namespace rankfold {

// `name` stands for the path in messages and in the summary.
FileSummary ReadBatch(const std::string& name, const EntryBatch& entries, const Context& context,
                      const EntrySink& sink);

// As a file's column of times would be read. An error names the row, from 0.
std::vector<Time> ParseTimes(const Strings& cells, const std::string& format);

}  // namespace rankfold
