#include "storage/formats/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "storage/formats/json_rows.h"

namespace rankfold {

Table::Table(Source& source, std::span<const std::string> expected_names)
    : source_(source),
      json_(source.options().delimiter.empty() && StartsLikeJson(source.Sample())
                ? std::make_unique<JsonRows>(source)
                : nullptr),
      layout_(json_ ? json_->ReadSample() : FindLayout(source, expected_names)),
      names_(layout_.header),
      splitter_(json_ ? Splitter::kNothing : layout_.delimiter),
      plain_rows_(json_ ? Splitter::kNothing : layout_.delimiter) {
  while (names_.size() < layout_.width) names_.push_back(std::to_string(names_.size() + 1));
  FileSummary& summary = source.summary();
  summary.format = json_ ? "json" : "table";
  if (!json_) {
    summary.delimiter = DescribeDelimiter(layout_.delimiter);
    summary.header = has_header();
  }
  source.Blame(layout_.first_line);
}

Table::~Table() = default;

std::vector<std::string_view> Table::Sample(size_t column) const {
  std::vector<std::string_view> cells;
  for (const SampleRow& row : layout_.sample) {
    if (column < row.size() && !MarksMissing(row[column])) cells.emplace_back(row[column]);
  }
  return cells;
}

bool Table::Mostly(size_t column, bool (*test)(std::string_view)) const {
  const std::vector<std::string_view> cells = Sample(column);
  return 2 * static_cast<size_t>(std::count_if(cells.begin(), cells.end(), test)) > cells.size();
}

NumberStyle Table::StyleOf(size_t column) const {
  if (const std::optional<DecimalMark> mark = source_.options().decimal) {
    return mark == DecimalMark::kPoint ? kDecimalPoint : kDecimalComma;
  }
  if (is_json()) return {};
  const std::vector<std::string_view> cells = Sample(column);
  if (std::optional<NumberStyle> style = ProvenStyle(cells)) {
    // Between commas, one quoted "3,5" is too little to make thousands of 4.125.
    if (delimiter() == "," && style->point == NumberStyle::kThousands) {
      style->point = NumberStyle::kUnclear;
    }
    return *style;
  }
  if (!file_style_) {
    std::vector<std::string_view> numbers;
    for (size_t other = 0; other < layout_.width; ++other) {
      if (!Mostly(other, LooksLikeNumber)) continue;
      for (const std::string_view cell : Sample(other)) numbers.push_back(cell);
    }
    file_style_ = ProvenStyle(numbers);
  }
  // A column of lists such as 1,2 proves nothing against the points of a comma-separated file.
  if (*file_style_ && (delimiter() != "," || (*file_style_)->point == NumberStyle::kDecimal)) {
    return **file_style_;
  }
  if (delimiter() != ";") return {};
  // Semicolons go with either mark. Three decimals throughout are likely; among whole numbers, not.
  const bool any_whole = std::any_of(cells.begin(), cells.end(), ParseInteger<int64_t>);
  const NumberStyle::Meaning meaning = any_whole ? NumberStyle::kUnclear : NumberStyle::kDecimal;
  return {meaning, meaning};
}

Column Table::Find(std::string_view name) const {
  auto found = std::find(names_.begin(), names_.end(), name);
  if (found != names_.end()) return found - names_.begin();
  if (const auto position = ParseInteger<size_t>(name)) {
    return *position >= 1 && *position <= layout_.width ? Column(*position - 1) : std::nullopt;
  }
  const auto same = [&](const std::string& other) { return SameName(name, other); };
  if (std::count_if(names_.begin(), names_.end(), same) != 1) return std::nullopt;
  return std::find_if(names_.begin(), names_.end(), same) - names_.begin();
}

std::string Table::ListNames() const {
  constexpr size_t kListed = 20;
  std::string list;
  for (size_t i = 0; i < std::min(layout_.width, kListed); ++i) {
    list.append(i > 0 ? ", " : "").append(Excerpt(names_[i]));
  }
  return layout_.width > kListed ? list + ", ..." : list;
}

Column Table::ChooseByFlag(const Wanted& wanted) const {
  const Column column = Find(wanted.flag);
  if (column || wanted.flag == "none") return column;
  throw FileError("--{}-column {} is not among the columns, which are {}", wanted.noun,
                  Excerpt(wanted.flag), ListNames());
}

Column Table::ChooseByName(const Wanted& wanted, const std::vector<bool>& taken) const {
  std::vector<std::pair<int, size_t>> fits;
  for (size_t column = 0; column < layout_.width; ++column) {
    const std::optional<int> rank = RankName(names_[column], wanted.role);
    if (rank && !taken[column]) fits.emplace_back(*rank, column);
  }
  if (fits.empty()) return std::nullopt;
  std::sort(fits.begin(), fits.end());
  // An event that has its count under the second key would pass for one with no count.
  const bool by_turns = fits.size() > 1 && is_json() && wanted.role == Role::kCount &&
                        Sample(fits[0].second).size() < layout_.sample.size();
  if (by_turns || (fits.size() > 1 && fits[0].first == fits[1].first)) {
    throw FileError("both {0} and {1} could be the {2}: choose with --{2}-column",
                    Excerpt(names_[fits[0].second]), Excerpt(names_[fits[1].second]), wanted.noun);
  }
  return fits[0].second;
}

void Table::Choose(const std::vector<Wanted>& wanted) {
  std::vector<bool> taken(layout_.width);
  for (const Wanted& one : wanted) {
    if (!one.flag.empty() && (*one.column = ChooseByFlag(one))) taken[**one.column] = true;
  }
  std::vector<std::string> flags_needed;
  FileSummary& summary = source_.summary();
  for (const Wanted& one : wanted) {
    Column& column = *one.column;
    if (one.flag.empty() && has_header()) {
      column = ChooseByName(one, taken);
    } else if (one.flag.empty() && one.position - 1 < layout_.width && !taken[one.position - 1]) {
      column = one.position - 1;
    }
    if (column) {
      taken[*column] = true;
      summary.columns.push_back(fmt::format("{}={}", one.noun, names_[*column]));
    } else if (one.required) {
      flags_needed.push_back(fmt::format("--{}-column", one.noun));
    } else if (is_json() && one.flag.empty()) {
      column =
          json_->Reserve([role = one.role](auto key) { return RankName(key, role).has_value(); });
      names_.emplace_back(one.noun);
    }
  }
  if (!flags_needed.empty() && !has_header()) {
    throw FileError("its rows have {} column{}, with none left for {}: check the --delimiter",
                    layout_.width, layout_.width == 1 ? "" : "s", fmt::join(flags_needed, " or "));
  }
  if (!flags_needed.empty()) {
    throw FileError("its columns are named {}: say which to read with {}{}", ListNames(),
                    fmt::join(flags_needed, " and "),
                    is_json() ? "" : ", or give --no-header if this row is data");
  }
  for (size_t column = 0; column < layout_.width; ++column) {
    if (!taken[column]) summary.unused_columns.push_back(names_[column]);
  }
}

size_t Table::Key(const std::string& key) {
  const size_t column = std::find(names_.begin(), names_.end(), key) - names_.begin();
  if (column < names_.size()) return column;
  names_.push_back(key);
  return json_->Reserve([key](std::string_view other) { return other == key; });
}

void Table::CountRow(std::string_view row) {
  const auto is_empty = [](std::string_view cell) { return cell.empty(); };
  if (!std::all_of(cells_.begin(), cells_.end(), is_empty) ||
      row.find('"') != std::string_view::npos) {
    row_number_ += 1 + std::exchange(empty_rows_, 0);
  } else if (cells_.size() >= layout_.width) {
    ++empty_rows_;
  }
}

// False for a row that is empty, or the header again, as where files were joined.
bool Table::IsData() {
  const auto is_empty = [](std::string_view cell) { return cell.empty(); };
  if (std::all_of(cells_.begin(), cells_.end(), is_empty)) return false;
  if (splitter_.has_open_quote()) throw InputError("a quote is opened and not closed");
  const size_t width = layout_.width;
  if (cells_.size() < width ||
      !std::all_of(cells_.begin() + static_cast<ptrdiff_t>(width), cells_.end(), is_empty)) {
    throw InputError("the row has {} cell{} where {} {}: it starts {}", cells_.size(),
                     cells_.size() == 1 ? "" : "s", has_header() ? "the header has" : "others have",
                     width, Excerpt(cells_[0]));
  }
  if (layout_.header.empty()) return true;
  if (cells_[0].starts_with("\xef\xbb\xbf")) cells_[0].remove_prefix(3);
  const bool is_header =
      std::equal(layout_.header.begin(), layout_.header.end(), cells_.begin()) &&
      std::none_of(layout_.header.begin(), layout_.header.end(), LooksLikeNumber);
  if (is_header) --row_number_;
  return !is_header;
}

// In a file written with no thought of quoting, two stray quotes would make one row of several.
void Table::RefuseSwallowedRows(std::string_view row) const {
  if (delimiter() != "\t") return;
  while (!row.empty()) {
    const std::string_view line = TakeLine(row);
    const auto tabs = static_cast<size_t>(std::count(line.begin(), line.end(), '\t'));
    if (tabs + 1 != layout_.width || line.starts_with('\t')) return;
  }
  throw InputError("a quote opened here spans {} lines that each look like a row: remove it",
                   splitter_.line_ends());
}

bool Table::NextOfAnyForm() {
  if (json_) return json_->Next(cells_) && (++row_number_, true);
  if (!started_) source_.Consume(layout_.data_offset, layout_.lines_above_data);
  started_ = true;
  for (;;) {
    const std::string_view window = source_.window();
    source_.Blame(source_.next_line());
    const size_t size = window.empty() ? 0 : splitter_.Split(window, source_.ended(), cells_);
    if (size > 0) {
      source_.Consume(size, splitter_.line_ends());
      CountRow(window.substr(0, size));
      if (splitter_.line_ends() > 1) RefuseSwallowedRows(window.substr(0, size));
      if (IsData()) return true;
    } else {
      plain_rows_.Forget();
      if (!source_.Grow()) return false;
    }
  }
}

void Table::RefuseTotalRow() const {
  if (is_json() || cells_[0].empty() || cells_[0][0] < 'A' ||
      source_.window().find_first_not_of(" \t\r\n,;|") != std::string_view::npos) {
    return;
  }
  for (const std::string_view label : {"total", "totals", "grand total", "sum"}) {
    if (!SameName(cells_[0], label)) continue;
    throw InputError("the last row is a total: remove it, or give --skip-bad-rows");
  }
}

JsonType Table::type(size_t column) const {
  if (json_) return json_->type(column);
  return cells_[column].empty() ? JsonType::kNull : JsonType::kString;
}

void Table::CheckIsScalar(size_t column) const {
  if (type(column) < JsonType::kStrings) return;
  throw InputError("{} holds an array or object where one value belongs", Excerpt(names_[column]));
}

}  // namespace rankfold
