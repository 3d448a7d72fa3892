// A model's factors, with what was folded in since. Rows and columns are in the order in which
// their ids first arrived, which for a matrix is its own. docs/queries.md lists the arrays.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/index.h"

namespace rankfold {

struct FactorArray {
  std::string name;
  size_t rows = 0;
  std::optional<size_t> width;  // none for a vector
  std::function<void(size_t row, std::span<double> values)> read;
};

// Borrows the snapshot.
struct Factors {
  std::vector<std::string_view> row_ids;
  std::vector<std::string_view> column_ids;
  std::vector<FactorArray> arrays;
};

Factors ReadFactors(const Snapshot& snapshot);

}  // namespace rankfold
