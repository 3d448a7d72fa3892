// Works out from the start of a delimited file what separates its cells, which row names its
// columns, and where its data begins.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "storage/formats/source.h"

namespace rankfold {

using SampleRow = std::vector<std::string>;

struct Layout {
  std::string delimiter;
  std::vector<std::string> header;  // empty if there is none
  size_t width = 0;
  int64_t first_line = 0;        // of the header, or else of the data
  size_t data_offset = 0;        // in the source's window
  int64_t lines_above_data = 0;  // in the source's window
  std::vector<SampleRow> sample;
};

// Consumes no row. `expected_names` are those that flags ask for.
Layout FindLayout(Source& source, std::span<const std::string> expected_names);

// "comma", "tab", "::" and so on.
std::string DescribeDelimiter(const std::string& delimiter);

}  // namespace rankfold
