#include "tools/cli/table.h"

#include <algorithm>
#include <utility>

#include "tools/cli/cell_text.h"

namespace rankfold {
namespace {

constexpr size_t kColumnGap = 2;
// A longer cell is shown whole, but does not push the other rows aside.
constexpr size_t kWidestColumn = 60;

}  // namespace

void TextTable::Add(std::vector<TableCell> cells, std::vector<std::string> remarks) {
  columns_.resize(std::max(columns_.size(), cells.size()));
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].text.empty()) continue;
    cells[i].text = PrintableText(cells[i].text);
    Column& column = columns_[i];
    if (column.width == 0) {
      column = {i < headings_.size() ? DisplayWidth(headings_[i]) : 1, cells[i].is_number};
      has_new_column_ = true;
    }
    column.width = std::max(column.width, std::min(DisplayWidth(cells[i].text), kWidestColumn));
  }
  rows_.push_back({std::move(cells), std::move(remarks)});
}

void TextTable::MoveTo(std::string& out, size_t indent) {
  if (has_new_column_ && !headings_.empty()) {
    Row top;
    for (const std::string& heading : headings_) top.cells.push_back({PrintableText(heading)});
    AppendRow(out, top, indent);
  }
  for (const Row& row : rows_) AppendRow(out, row, indent);
  rows_.clear();
  has_new_column_ = false;
}

void TextTable::AppendRow(std::string& out, const Row& row, size_t indent) const {
  size_t spaces = indent;  // owed before the next text, so that no line ends in spaces
  for (size_t i = 0; i < std::min(row.cells.size(), columns_.size()); ++i) {
    const Column& column = columns_[i];
    const std::string& text = row.cells[i].text;
    if (column.width == 0) continue;
    const size_t padding = column.width - std::min(column.width, DisplayWidth(text));
    if (column.is_number) spaces += padding;
    if (!text.empty()) out.append(std::exchange(spaces, 0), ' ').append(text);
    spaces += kColumnGap + (column.is_number ? 0 : padding);
  }
  out += '\n';
  for (const std::string& remark : row.remarks) {
    out.append(indent + columns_[0].width + kColumnGap, ' ').append(PrintableText(remark)) += '\n';
  }
}

}  // namespace rankfold
