#include "storage/formats/table_reader.h"

#include "storage/formats/table.h"

namespace rankfold {

struct TableReader::State {
  State(const std::string& path, const TableOptions& options, const Context& context)
      : source(path, options, context) {}

  Source source;
  std::unique_ptr<Table> table;
  std::vector<NumberStyle> styles;
};

TableReader::TableReader(const std::string& path, const TableOptions& options,
                         const Context& context)
    : state_(std::make_unique<State>(path, options, context)) {
  state_->source.Locate([&] {
    state_->table = std::make_unique<Table>(state_->source);
    if (names().empty()) throw FileError("it is empty");
    for (size_t column = 0; column < names().size(); ++column) {
      state_->styles.push_back(state_->table->StyleOf(column));
    }
  });
}

TableReader::~TableReader() = default;

const std::vector<std::string>& TableReader::names() const { return state_->table->names(); }

std::optional<size_t> TableReader::Find(std::string_view name) const {
  return state_->table->Find(name);
}

bool TableReader::HoldsNumbers(size_t column) const {
  return state_->table->Mostly(column, LooksLikeNumber);
}

void TableReader::ForEachRow(const std::function<void()>& visit) {
  state_->source.Locate([&] {
    state_->table->ForEachRow([&] {
      state_->table->RefuseTotalRow();
      visit();
      ++state_->source.summary().rows;
    });
  });
}

size_t TableReader::row_number() const { return state_->table->row_number(); }

bool TableReader::ReadNumbers(std::span<const size_t> columns, std::span<double> numbers) const {
  bool complete = true;
  for (size_t j = 0; j < columns.size(); ++j) {
    const std::string_view cell = state_->table->Cell(columns[j]);
    const NumberStyle style = state_->styles[columns[j]];
    if (ParsePlainNumber(cell, style, numbers[j])) continue;
    if (const std::optional<double> number = ParseWrittenNumber(cell, style)) {
      numbers[j] = *number;
    } else if (MarksMissing(cell)) {
      complete = false;
    } else {
      RefuseNumber(cell, fmt::format("{} value", Excerpt(names()[columns[j]])));
    }
  }
  return complete;
}

const FileSummary& TableReader::summary() const { return state_->source.summary(); }

}  // namespace rankfold
