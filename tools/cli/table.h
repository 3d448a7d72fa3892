// Lays rows of cells out in aligned columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

struct TableCell {
  std::string text;
  bool is_number = false;  // numbers are aligned on the right
};

// A column that has no text in any row is left out.
class TextTable {
 public:
  // With no headings, the table has no line of them.
  explicit TextTable(std::vector<std::string> headings = {}) : headings_(std::move(headings)) {}

  size_t size() const { return rows_.size(); }

  // `remarks` are lines that go under the row, indented to its second column.
  void Add(std::vector<TableCell> cells, std::vector<std::string> remarks = {});

  // Writes the rows held and forgets them. Later rows keep the widths so far, and get the headings
  // again only if a new column appears.
  void MoveTo(std::string& out, size_t indent = 0);

 private:
  struct Row {
    std::vector<TableCell> cells;
    std::vector<std::string> remarks;
  };
  struct Column {
    size_t width = 0;
    bool is_number = false;
  };

  void AppendRow(std::string& out, const Row& row, size_t indent) const;

  std::vector<std::string> headings_;
  std::vector<Column> columns_;
  std::vector<Row> rows_;
  bool has_new_column_ = false;
};

}  // namespace rankfold
