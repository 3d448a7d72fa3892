// Matrices in text: Matrix Market, svmlight, and tables of numbers.
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>

#include "storage/formats/matrices.h"

namespace rankfold {
namespace {

std::string TakeLowerWord(std::string_view& text) {
  return absl::AsciiStrToLower(std::string(TakeWord(text)));
}

size_t RequireCount(std::string_view word, std::string_view noun) {
  const std::optional<size_t> count = ParseInteger<size_t>(word);
  if (count) return *count;
  if (word.empty()) throw InputError("the {} is missing", noun);
  throw InputError("the {} {} is not a whole number within range", noun, Excerpt(word));
}

class MatrixMarketReader {
 public:
  MatrixMarketReader(Source& source, EntryWriter& writer) : source_(source), writer_(writer) {}

  void Read() {
    ReadBanner();
    ReadSizes();
    source_.ForEachRow([&] { return ReadPlainEntry() || (NextLine() && (ReadEntry(), true)); });
    if (seen_ < expected_) {
      throw FileError("it ends after {} of the {} entries that it declares", seen_, expected_);
    }
    writer_.DeclareNumbered(Axis::kRows, rows_);
    writer_.DeclareNumbered(Axis::kColumns, columns_);
  }

 private:
  bool NextLine() {
    for (;;) {
      if (source_.window().empty()) plain_.Forget();
      if (!source_.NextLine(line_)) return false;
      const size_t start = line_.find_first_not_of(" \t");
      if (start != std::string_view::npos && line_[start] != '%') return true;
    }
  }

  std::string TakeKeyword(std::initializer_list<std::string_view> known) {
    std::string word = TakeLowerWord(line_);
    if (word == "complex") throw FileError("its values are complex; only real ones can be read");
    if (std::find(known.begin(), known.end(), word) != known.end()) return word;
    throw FileError("the Matrix Market header has {} where a word such as '{}' belongs",
                    Excerpt(word), *known.begin());
  }

  void ReadBanner() {
    source_.NextLine(line_);
    TakeWord(line_);
    vector_ = TakeKeyword({"matrix", "vector"}) == "vector";
    array_ = TakeKeyword({"coordinate", "array"}) == "array";
    pattern_ =
        TakeKeyword({"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
    const std::string symmetry =
        TakeKeyword({"general", "symmetric", "skew-symmetric", "hermitian"});
    if (symmetry != "general") mirror_ = symmetry == "skew-symmetric" ? -1 : 1;
    if (array_ && pattern_) throw FileError("an array cannot be a pattern");
  }

  void ReadSizes() {
    if (!NextLine()) throw FileError("it ends before the line that gives its size");
    rows_ = RequireCount(TakeWord(line_), "number of rows");
    columns_ = vector_ ? 1 : RequireCount(TakeWord(line_), "number of columns");
    CheckDimension(rows_, Axis::kRows);
    CheckDimension(columns_, Axis::kColumns);
    if (mirror_ != 0 && rows_ != columns_) throw FileError("a symmetric matrix must be square");
    if (!array_) {
      expected_ = RequireCount(TakeWord(line_), "number of entries");
    } else if (mirror_ == 0) {
      expected_ = rows_ * columns_;
    } else {
      expected_ = rows_ * (rows_ + 1) / 2 - (mirror_ < 0 ? rows_ : 0);
    }
    RequireEndOfLine();
    next_row_ = FirstStoredRow(1);
  }

  size_t FirstStoredRow(size_t column) const {
    return mirror_ == 0 ? 1 : column + (mirror_ < 0 ? 1 : 0);
  }

  size_t TakePosition(std::string_view noun, size_t size) {
    const size_t position = RequireCount(TakeWord(line_), noun);
    if (position >= 1 && position <= size) return position;
    throw InputError("{} {} is outside the declared 1 to {}", noun, position, size);
  }

  void RequireEndOfLine() {
    const std::string_view extra = TakeWord(line_);
    if (!extra.empty()) throw InputError("{} is one number too many", Excerpt(extra));
  }

  // A good line of a general coordinate file, whose positions are spelled as their ids. False, with
  // nothing consumed, for any other.
  [[gnu::flatten]] bool ReadPlainEntry() {
    if (array_ || vector_ || mirror_ != 0 || seen_ >= expected_) return false;
    std::array<std::string_view, 3> cells;
    const size_t size = plain_.Split(source_.window(), std::span(cells).first(pattern_ ? 2 : 3));
    if (size == 0 || cells[0][0] == '0' || cells[1][0] == '0') return false;
    const size_t row = ParseInteger<size_t>(cells[0]).value_or(0);
    const size_t column = ParseInteger<size_t>(cells[1]).value_or(0);
    double value = 1;
    if (row - 1 >= rows_ || column - 1 >= columns_ ||
        (!pattern_ && !ParsePlainNumber(cells[2], {}, value))) {
      return false;
    }
    source_.Consume(size, 1);
    ++seen_;
    writer_.DeclareNumbered(Axis::kRows, row);
    writer_.DeclareNumbered(Axis::kColumns, column);
    writer_.Add(cells[0], cells[1], value, kNoTime, /*padded=*/true);
    return true;
  }

  void ReadEntry() {
    if (++seen_ > expected_) throw FileError("it has more than the {} entries declared", expected_);
    size_t row = next_row_;
    size_t column = next_column_;
    if (!array_) {
      row = TakePosition("row", rows_);
      column = vector_ ? 1 : TakePosition("column", columns_);
    } else if (++next_row_ > rows_) {
      next_row_ = FirstStoredRow(++next_column_);
    }
    const double value = pattern_ ? 1 : RequireNumber(TakeWord(line_), "value");
    RequireEndOfLine();
    if (array_ && value == 0) return;
    writer_.AddNumbered(row, column, value);
    const auto [mirrored_row, mirrored_column] = std::pair(column, row);
    if (mirror_ != 0 && row != column) {
      writer_.AddNumbered(mirrored_row, mirrored_column, mirror_ * value);
    }
  }

  Source& source_;
  EntryWriter& writer_;
  PlainRows plain_{Splitter::kBlanks};
  std::string_view line_;
  bool vector_ = false;
  bool array_ = false;
  bool pattern_ = false;
  int mirror_ = 0;  // the sign of the entries that are left out; 0 if none are
  size_t rows_ = 0;
  size_t columns_ = 0;
  size_t expected_ = 0;
  size_t seen_ = 0;
  size_t next_row_ = 1;  // of an array, which goes down its columns
  size_t next_column_ = 1;
};

// Leaves the INDEX:VALUE pairs in `line`; false if it is no row at all.
bool SkipSvmlightLabel(std::string_view& line) {
  line = line.substr(0, line.find('#'));
  std::string_view rest = line;
  const std::string_view first = TakeWord(rest);
  if (first.find(':') == std::string_view::npos) line = rest;
  rest = line;
  if (TakeWord(rest).starts_with("qid:")) line = rest;
  return !first.empty();
}

bool HasIndexZero(Source& source) {
  for (std::string_view line; source.NextLine(line);) {
    if (!SkipSvmlightLabel(line)) continue;
    for (std::string_view pair = TakeWord(line); !pair.empty(); pair = TakeWord(line)) {
      if (pair.starts_with("0:")) return true;
    }
  }
  return false;
}

Column FindRowNames(const Table& table, const std::string& flag) {
  if (!flag.empty()) {
    const Column column = table.Find(flag);
    if (column || flag == "none") return column;
    throw FileError("--id-column {} is not among the columns", Excerpt(flag));
  }
  if (table.names().size() < 2) return std::nullopt;
  const bool named = table.has_header() &&
                     (table.names()[0].empty() || RankName(table.names()[0], Role::kRowName));
  const bool words = table.Mostly(0, [](std::string_view cell) { return !LooksLikeNumber(cell); });
  if (named || words) return 0;
  for (size_t column = 1; table.has_header() && column < table.names().size(); ++column) {
    if (RankName(table.names()[column], Role::kRowName)) return column;
  }
  return std::nullopt;
}

bool HoldsOnlyWords(const Table& table, size_t column) {
  const std::vector<std::string_view> cells = table.Sample(column);
  const auto starts_a_number = [](std::string_view cell) {
    return !absl::ascii_isalpha(cell[0]) || LooksLikeNumber(cell);
  };
  return cells.size() > 1 && std::none_of(cells.begin(), cells.end(), starts_a_number);
}

// pandas writes 0,1,2 above a matrix whose columns have no names.
void RefuseDoubtfulFirstRow(const Table& table) {
  const auto has_point = [](std::string_view cell) { return cell.find('.') != std::string::npos; };
  for (size_t column = 0; column < table.names().size(); ++column) {
    const std::vector<std::string_view> cells = table.Sample(column);
    if (cells.size() < 2 || cells[0] != std::to_string(column) || !has_point(cells[1])) return;
  }
  if (table.names().size() < 2) return;
  throw FileError("the row 0, 1, ... may be names or numbers: give --header or --no-header");
}

}  // namespace

void CheckDimension(size_t count, Axis axis) {
  if (count <= kMaxDimension) return;
  throw FileError("the matrix has {} {}s, past the limit of {}", count, Noun(Kind::kMatrix, axis),
                  kMaxDimension);
}

bool StartsLikeMatrixMarket(std::string_view text) {
  std::string_view line = TakeLine(text).substr(0, 100);
  const std::string banner = TakeLowerWord(line);
  return banner == "%%matrixmarket" || banner == "%matrixmarket";
}

void ReadMatrixMarket(Source& source, EntryWriter& writer) {
  source.summary().format = "matrix market";
  MatrixMarketReader(source, writer).Read();
}

bool StartsLikeSvmlight(std::string_view text) {
  while (!text.empty()) {
    std::string_view line = TakeLine(text);
    std::string_view words = line;
    if (!SkipSvmlightLabel(line)) continue;
    const std::string_view label = TakeWord(words);
    if (!absl::ascii_isdigit(label.back()) && label.back() != '.') return false;
    const std::string_view pair = TakeWord(line);
    if (pair.empty()) continue;
    const size_t colon = pair.find(':');
    return colon != std::string_view::npos && ParseInteger<size_t>(pair.substr(0, colon)) &&
           pair.find_first_of(":,;", colon + 1) == std::string_view::npos;
  }
  return false;
}

void ReadSvmlight(Source& source, EntryWriter& writer) {
  source.summary().format = "svmlight";
  size_t shift = 0;
  source.LookAhead([&](Source& ahead) { shift = HasIndexZero(ahead) ? 1 : 0; });
  if (shift > 0) source.Notice("its indices start at 0, so index 0 is column 1");
  size_t row = 0;
  std::vector<std::pair<size_t, double>> entries;
  source.ForEachRow([&] {
    std::string_view line;
    if (!source.NextLine(line)) return false;
    if (!SkipSvmlightLabel(line)) return true;
    CheckDimension(++row, Axis::kRows);
    entries.clear();
    for (std::string_view pair = TakeWord(line); !pair.empty(); pair = TakeWord(line)) {
      const size_t colon = pair.find(':');
      if (colon == std::string::npos) throw InputError("{} is not INDEX:VALUE", Excerpt(pair));
      const size_t index = RequireCount(pair.substr(0, colon), "index");
      CheckDimension(index, Axis::kColumns);
      if (index + shift == 0) throw FileError("index 0 comes too late in a pipe: name the file");
      entries.emplace_back(index + shift, RequireNumber(pair.substr(colon + 1), "value"));
    }
    for (const auto& [column, value] : entries) writer.AddNumbered(row, column, value);
    return true;
  });
  writer.DeclareNumbered(Axis::kRows, row);
}

void ReadWholeMatrix(Source& source, Table& table, const std::string& name_flag,
                     EntryWriter& writer) {
  if (!table.has_header() && !source.options().header) RefuseDoubtfulFirstRow(table);
  const Column name_column = FindRowNames(table, name_flag);
  if (name_column) source.summary().columns = {"id=" + table.names()[*name_column]};
  struct Numbers {
    size_t column;
    std::string name;
    NumberStyle style;
  };
  std::vector<Numbers> columns;
  absl::flat_hash_set<std::string> seen;
  size_t width = table.names().size();
  if (!table.has_header() && width > 1 && table.Sample(width - 1).empty()) --width;
  for (size_t column = 0; column < width; ++column) {
    if (column == name_column) continue;
    if (table.has_header() && HoldsOnlyWords(table, column)) {
      source.Notice(
          fmt::format("the column {} holds text, and is left out", Excerpt(table.names()[column])));
      source.summary().unused_columns.push_back(table.names()[column]);
      continue;
    }
    std::string name =
        table.has_header() ? table.names()[column] : std::to_string(columns.size() + 1);
    if (!seen.insert(name).second) throw FileError("two columns are named {}", Excerpt(name));
    writer.Declare(Axis::kColumns, name);
    columns.push_back({column, std::move(name), table.StyleOf(column)});
  }
  if (columns.empty()) throw FileError("none of its columns holds numbers");
  seen.clear();
  size_t count = 0;
  std::vector<double> values;
  table.ForEachRow([&] {
    table.RefuseTotalRow();
    if (width < table.names().size() && !table.Cell(width).empty()) {
      throw InputError("the row has more numbers than those above it");
    }
    const std::string row =
        name_column ? std::string(table.Cell(*name_column)) : std::to_string(++count);
    values.clear();
    for (const Numbers& numbers : columns) {
      const std::string_view cell = table.Cell(numbers.column);
      values.push_back(cell.empty() ? 0 : RequireNumber(cell, "value", numbers.style));
    }
    if (name_column && !seen.insert(row).second) {
      throw InputError("a row above is also named {}; --id-column none numbers them", Excerpt(row));
    }
    writer.Declare(Axis::kRows, row);
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != 0) writer.Add(row, columns[i].name, values[i]);
    }
  });
}

}  // namespace rankfold
