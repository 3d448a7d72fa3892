// Rows of cells under column names, from delimited text or JSON, and the choice of columns.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/formats/column_names.h"
#include "storage/formats/json_objects.h"
#include "storage/formats/layout.h"
#include "storage/formats/numbers.h"
#include "storage/formats/plain_rows.h"
#include "storage/formats/source.h"
#include "storage/formats/splitter.h"

namespace rankfold {

class JsonRows;

using Column = std::optional<size_t>;

// A column that a reader looks for.
struct Wanted {
  Column* column;         // where the answer goes
  std::string_view noun;  // its flag is --NOUN-column
  Role role;
  std::string flag;     // the value of that flag
  size_t position = 0;  // from 1, in a file without a header; 0 for none
  bool required = false;
};

class Table {
 public:
  // Consumes no row. `expected_names` are those that flags ask for.
  explicit Table(Source& source, std::span<const std::string> expected_names = {});
  ~Table();

  bool is_json() const { return json_ != nullptr; }
  bool has_header() const { return is_json() || !layout_.header.empty(); }
  const std::string& delimiter() const { return layout_.delimiter; }
  // The header's names, or "1", "2", ... without one. None for an empty file.
  const std::vector<std::string>& names() const { return names_; }

  // The column's cells in the first rows.
  std::vector<std::string_view> Sample(size_t column) const;
  // Whether most of those that are not missing pass `test`.
  bool Mostly(size_t column, bool (*test)(std::string_view)) const;
  NumberStyle StyleOf(size_t column) const;

  // By name (exactly, else loosely) or by position from 1.
  Column Find(std::string_view name) const;
  // Sets each wanted column from its flag, else by name, else without a header by position, and
  // notes the choice in the summary. Throws FileError, naming the flags, if that is not enough.
  void Choose(const std::vector<Wanted>& wanted);
  // False for no column, and for one kept for a JSON key that the first rows lack.
  bool Chose(Column column) const { return column && *column < layout_.width; }
  // In JSON, the column of exactly this key, even if the first rows lack it.
  size_t Key(const std::string& key);

  // Moves to the next row that is not empty. A malformed one throws InputError.
  bool Next() { return NextPlain() || NextOfAnyForm(); }
  void ForEachRow(auto&& visit) {
    source_.ForEachRow([&] { return Next() && (visit(), true); });
  }

  // The rows so far, with those that were malformed or had only empty cells. Empty rows at the end
  // count only if they are quoted, and a blank line is a row only in a table of one column.
  size_t row_number() const { return row_number_; }

  // For a table of numbers: throws InputError if the row is the last, and is labelled as a total.
  void RefuseTotalRow() const;

  // Of the current row. In delimited text, an empty cell is null and any other a string.
  JsonType type(size_t column) const;
  std::string_view RawCell(size_t column) const { return cells_[column]; }
  // Whether Source::kPadding bytes may be read after each cell.
  bool cells_are_padded() const { return plain_; }
  // Throws InputError for a JSON array or object.
  std::string_view Cell(size_t column) const {
    if (is_json()) CheckIsScalar(column);
    return cells_[column];
  }

 private:
  Column ChooseByFlag(const Wanted& wanted) const;
  Column ChooseByName(const Wanted& wanted, const std::vector<bool>& taken) const;
  std::string ListNames() const;
  bool NextPlain() {
    const bool fits = started_ && cells_.size() == layout_.width;
    const size_t size = fits ? plain_rows_.Split(source_.window(), cells_) : 0;
    plain_ = size > 0 && !MayBeNoData(cells_[0]);
    if (!plain_) return false;
    source_.Consume(size, 1);
    row_number_ += 1 + std::exchange(empty_rows_, 0);
    return true;
  }
  // True at least of the first cell of an empty row, or of the header, or after a byte-order mark.
  bool MayBeNoData(std::string_view cell) const {
    return cell.empty() || cell[0] == '\xef' || (cell[0] == names_[0][0] && cell == names_[0]);
  }
  bool NextOfAnyForm();
  void CountRow(std::string_view row);
  bool IsData();
  void RefuseSwallowedRows(std::string_view row) const;
  void CheckIsScalar(size_t column) const;

  Source& source_;
  std::unique_ptr<JsonRows> json_;
  Layout layout_;
  std::vector<std::string> names_;
  Splitter splitter_;
  PlainRows plain_rows_;
  bool started_ = false;  // on the rows of delimited text
  bool plain_ = false;
  size_t row_number_ = 0;
  size_t empty_rows_ = 0;  // since the last row that was counted
  std::vector<std::string_view> cells_;
  mutable std::optional<std::optional<NumberStyle>> file_style_;
};

}  // namespace rankfold
