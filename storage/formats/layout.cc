#include "storage/formats/layout.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "storage/formats/column_names.h"
#include "storage/formats/numbers.h"
#include "storage/formats/splitter.h"
#include "storage/formats/times.h"

namespace rankfold {
namespace {

constexpr size_t kSampleRows = 500;
constexpr size_t kMostRowsAboveHeader = 30;

// In the order in which they are believed when several fit equally well.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kDelimiters = {{
    {"\t", "tab"},
    {"::", "::"},
    {";", "semicolon"},
    {",", "comma"},
    {"|", "pipe"},
    {Splitter::kBlanks, "space"},
    {Splitter::kNothing, "none"},
}};

std::string DelimiterFromFlag(const std::string& flag) {
  for (const auto& [delimiter, name] : kDelimiters) {
    if (flag == name) return std::string(delimiter);
  }
  if (flag.size() > 8 || flag.find_first_of("\"\r\n") != std::string::npos) {
    throw UsageError("--delimiter {} is too long, or holds a quote or line end", Excerpt(flag));
  }
  return flag == "\\t" ? "\t" : flag;
}

// The first rows that are not empty, as one delimiter splits them.
struct Rows {
  struct Place {
    size_t offset;
    int64_t lines_above;
  };

  Rows(std::string_view text, bool ended, std::string_view by) : delimiter(by) {
    Splitter splitter(by);
    std::vector<std::string_view> row;
    Place place = {0, 0};
    std::map<size_t, size_t> rows_by_width;
    while (place.offset < text.size() && cells.size() < kSampleRows) {
      const size_t size = splitter.Split(text.substr(place.offset), ended, row);
      if (size == 0) break;
      if (std::any_of(row.begin(), row.end(), [](auto cell) { return !cell.empty(); })) {
        cells.emplace_back(row.begin(), row.end());
        places.push_back(place);
        ends.push_back({place.offset + size, place.lines_above + splitter.line_ends()});
        if ((row.size() > 1 || by == Splitter::kNothing) &&
            ++rows_by_width[row.size()] > agreeing) {
          width = row.size();
          ++agreeing;
        }
      }
      place = {place.offset + size, place.lines_above + splitter.line_ends()};
    }
    places.push_back(place);
  }

  double agreement() const {
    return static_cast<double>(agreeing) / static_cast<double>(std::max<size_t>(cells.size(), 1));
  }

  std::string delimiter;
  std::vector<SampleRow> cells;
  std::vector<Place> places;  // of each row, and of the end
  std::vector<Place> ends;    // of each row
  size_t width = 1;           // the commonest
  size_t agreeing = 0;        // the rows that have it
};

bool StartsWithNames(const Rows& rows) {
  const auto has_two_names = [](const SampleRow& row) {
    return std::count_if(row.begin(), row.end(), IsKnownName) >= 2;
  };
  return !rows.cells.empty() && has_two_names(rows.cells[0]);
}

Rows SplitByLikeliestDelimiter(std::string_view text, bool ended) {
  std::optional<Rows> best;
  for (const auto& [delimiter, name] : std::span(kDelimiters).first(5)) {
    if (text.find(delimiter) == std::string_view::npos) continue;
    Rows rows(text, ended, delimiter);
    if (StartsWithNames(rows) && (!best || !StartsWithNames(*best))) return rows;
    const bool wider_pipes = best && best->delimiter == "," && rows.width > best->width;
    if (!best || rows.agreement() > best->agreement() ||
        (rows.agreement() == best->agreement() && wider_pipes)) {
      best = std::move(rows);
    }
  }
  if (best && best->agreement() >= 0.5) return *std::move(best);
  Rows words(text, ended, Splitter::kBlanks);
  if (words.agreement() >= 0.5) return words;
  if (best && best->agreeing > 1) return *std::move(best);
  return {text, ended, Splitter::kNothing};
}

bool IsTyped(const std::string& cell) { return LooksLikeNumber(cell) || LooksLikeDate(cell); }
bool IsWord(const std::string& cell) { return !MarksMissing(cell) && !IsTyped(cell); }

size_t Extent(const SampleRow& row) {
  const auto last = std::find_if(row.rbegin(), row.rend(), [](auto& c) { return !c.empty(); });
  return row.rend() - last;
}

// Tells the header from titles above it and data below it.
class HeaderFinder {
 public:
  HeaderFinder(const Rows& rows, std::span<const std::string> expected)
      : rows_(rows.cells), width_(rows.width), expected_(expected), typed_(rows.width) {
    for (size_t i = rows_.size() / 2; i < rows_.size(); ++i) {
      if (rows_[i].size() != width_) continue;
      extent_ = std::max(extent_, Extent(rows_[i]));
      for (size_t column = 0; column < width_; ++column) {
        const std::string& cell = rows_[i][column];
        if (!MarksMissing(cell)) typed_[column] += IsTyped(cell) ? 1 : -1;
      }
    }
  }

  // The first row of known names; it may lie below rows that look like data.
  std::optional<size_t> FindByNames() const {
    for (size_t i = 0; i < std::min(rows_.size(), kMostRowsAboveHeader); ++i) {
      const SampleRow& row = rows_[i];
      if (CountNames(row) >= std::min<size_t>(2, width_) && Extent(row) >= extent_ / 2 &&
          (i == 0 || Extent(row) >= extent_) && std::none_of(row.begin(), row.end(), IsTyped)) {
        return i;
      }
    }
    return std::nullopt;
  }

  std::optional<size_t> FindByShape() const {
    for (size_t i = 0; i < std::min(rows_.size(), kMostRowsAboveHeader); ++i) {
      if (IsHeader(rows_[i])) return i;
      if (IsData(rows_[i])) break;
    }
    return std::nullopt;
  }

  bool IsHeader(const SampleRow& row) const {
    const size_t extent = Extent(row);
    if (extent < extent_ || extent > width_ || extent == 0) return false;
    const std::span<const std::string> rest(row.begin() + 1, extent - 1);
    if (std::any_of(rest.begin(), rest.end(), [](auto& cell) { return cell.empty(); }))
      return false;
    if (std::any_of(row.begin(), row.end(), IsTyped)) return NamesColumnsByNumber(row[0], rest);
    bool recurs = false;
    for (size_t column = 0; column < extent; ++column) {
      if (typed_[column] > 0 && IsWord(row[column])) return true;
      recurs = recurs || CountInColumn(column, row[column]) > 1;
    }
    return CountNames(row) > 0 && !recurs;
  }

  bool IsData(const SampleRow& row) const {
    if (row.size() != width_ || Extent(row) < std::min<size_t>(2, extent_)) return false;
    for (size_t column = 0; column < extent_; ++column) {
      if (typed_[column] > 0 ? IsWord(row[column]) || row[column].empty() : row[column].empty()) {
        return false;
      }
    }
    return true;
  }

 private:
  size_t CountNames(const SampleRow& row) const {
    size_t count = 0;
    for (const std::string& cell : row) {
      const auto same = [&](const std::string& name) { return SameName(name, cell); };
      if (std::any_of(expected_.begin(), expected_.end(), same)) {
        count += 2;
      } else if (IsKnownName(cell)) {
        ++count;
      }
    }
    return count;
  }

  size_t CountInColumn(size_t column, const std::string& cell) const {
    return std::count_if(rows_.begin(), rows_.end(), [&](const SampleRow& row) {
      return column < row.size() && row[column] == cell;
    });
  }

  // As in ",0,1,2", "id,7,8" or "country,2019,2020".
  bool NamesColumnsByNumber(const std::string& corner, std::span<const std::string> rest) const {
    if (rest.empty() || IsTyped(corner) || CountInColumn(0, corner) > 1) return false;
    if (corner.empty() || RankName(corner, Role::kRowName)) return true;
    int previous = 1800;
    for (const std::string& cell : rest) {
      const int year = ParseInteger<int>(cell).value_or(0);
      if (year <= previous || year > 2100) return false;
      previous = year;
    }
    return rest.size() > 1;
  }

  const std::vector<SampleRow>& rows_;
  size_t width_;
  std::span<const std::string> expected_;
  std::vector<int> typed_;  // above 0 where the data is mostly numbers or dates
  size_t extent_ = 0;       // how many columns the data fills
};

// What may stand before the rows: Excel's "sep=;", and comments.
struct Prologue {
  explicit Prologue(std::string_view window) : rest(window) {
    for (std::string_view after = rest; !after.empty(); rest = after, ++lines) {
      std::string_view line = TakeLine(after);
      if (line.starts_with('"') && line.size() == 7) line = line.substr(1, 5);
      if (line.starts_with("sep=") && line.size() == 5 && line[4] != '"') {
        delimiter.assign(1, line[4]);
      } else if (line.starts_with("# ") || line.starts_with("% ") || line == "#" || line == "%") {
        last_comment = rest.substr(1, rest.size() - after.size() - 1);
      } else {
        break;
      }
    }
  }

  std::string_view rest;
  int64_t lines = 0;
  std::string delimiter;
  std::string_view last_comment;
};

std::optional<size_t> FindHeader(Source& source, const Rows& rows, const HeaderFinder& finder,
                                 int64_t first_line) {
  const std::optional<bool> given = source.options().header;
  if (given == false || rows.cells.empty()) return std::nullopt;
  std::optional<size_t> header = finder.FindByNames();
  for (size_t i = 0; header && i < *header && !given; ++i) {
    if (!finder.IsData(rows.cells[i])) continue;
    if (rows.width == 1) return finder.FindByShape();
    source.Blame(first_line + rows.places[*header].lines_above);
    throw FileError(
        "this row looks like a header, but the rows above it look like data: give --header to "
        "leave them out, or --no-header");
  }
  if (!header) header = finder.FindByShape();
  return given ? header.value_or(0) : header;
}

}  // namespace

Layout FindLayout(Source& source, std::span<const std::string> expected_names) {
  const std::string_view window = source.Sample();
  const Prologue prologue(window);
  const int64_t first_line = source.next_line() + prologue.lines;
  source.Blame(first_line);
  const std::string& flag = source.options().delimiter;
  const std::string given = flag.empty() ? prologue.delimiter : DelimiterFromFlag(flag);
  Rows rows = given.empty() ? SplitByLikeliestDelimiter(prologue.rest, source.ended())
                            : Rows(prologue.rest, source.ended(), given);
  if (rows.cells.empty() && source.Grow()) return FindLayout(source, expected_names);

  const HeaderFinder finder(rows, expected_names);
  const std::optional<size_t> header = FindHeader(source, rows, finder, first_line);
  Layout layout = {.delimiter = rows.delimiter, .width = rows.cells.empty() ? 0 : rows.width};
  layout.first_line = first_line + rows.places[header.value_or(0)].lines_above;
  if (header) {
    layout.header = rows.cells[*header];
    if (*header > 0) source.Notice(fmt::format("its header is on line {}", layout.first_line));
  } else if (source.options().header != false) {
    // numpy writes a header as a comment.
    const Rows comment(prologue.last_comment, true, rows.delimiter);
    if (!comment.cells.empty() && finder.IsHeader(comment.cells[0]) &&
        (rows.delimiter != Splitter::kBlanks || StartsWithNames(comment))) {
      layout.header = comment.cells[0];
    }
  }
  layout.header.resize(Extent(layout.header));
  if (!layout.header.empty()) layout.width = layout.header.size();

  const size_t first_data = header ? *header + 1 : 0;
  const Rows::Place data = header ? rows.ends[*header] : Rows::Place{0, 0};
  layout.data_offset = window.size() - prologue.rest.size() + data.offset;
  layout.lines_above_data = prologue.lines + data.lines_above;
  for (size_t i = first_data; i < rows.cells.size(); ++i) {
    layout.sample.push_back(std::move(rows.cells[i]));
  }
  return layout;
}

std::string DescribeDelimiter(const std::string& delimiter) {
  for (const auto& [listed, name] : kDelimiters) {
    if (delimiter == listed) return std::string(name);
  }
  return delimiter;
}

}  // namespace rankfold
