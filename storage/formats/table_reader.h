// Streams any table of named columns: delimited text or JSON Lines.
//
//   TableReader table(path, options, context);
//   table.ForEachRow([&] { if (table.ReadNumbers(columns, row)) Use(row); });
//
// entries.h says what all readers share.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "storage/formats/read_options.h"
#include "storage/formats/summary.h"

namespace rankfold {

class TableReader {
 public:
  // `context` must outlive the reader.
  TableReader(const std::string& path, const TableOptions& options, const Context& context);
  ~TableReader();

  // The header's names, or "1", "2", ... without one.
  const std::vector<std::string>& names() const;
  // The column with this name (exactly, else in any case) or this position from 1.
  std::optional<size_t> Find(std::string_view name) const;
  // Whether most of the column's cells that are not empty, in the first rows, are numbers.
  bool HoldsNumbers(size_t column) const;

  // Calls `visit` for each row that is not empty; once for a reader. An InputError from `visit`
  // gets the file and line put before it or, with skip_bad_rows, skips the row.
  void ForEachRow(const std::function<void()>& visit);

  // The place from 1 of the row being visited, and afterwards of the last. Empty and skipped rows
  // have places too.
  size_t row_number() const;

  // Reads these cells of the row being visited, with the file's decimal mark. False if one is
  // empty or a mark for a missing value such as NA; InputError if one is not a finite number.
  bool ReadNumbers(std::span<const size_t> columns, std::span<double> numbers) const;

  const FileSummary& summary() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rankfold
