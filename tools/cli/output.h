// Standard output: results as a table, as CSV or as JSON Lines, buffered and streamed.
#pragma once

#include <algorithm>
#include <array>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "engine/base/context.h"
#include "tools/cli/node.h"
#include "tools/cli/table.h"

namespace rankfold {

enum class OutputFormat { kTable, kCsv, kJson, kTrec };
constexpr std::array<std::string_view, 4> EnumNames(OutputFormat /*unused*/) {
  return {"table", "csv", "json", "trec"};
}

// The reader has gone, as `head` does once it has enough. Not a failure.
struct OutputClosed : std::exception {};

// Writing throws OutputClosed, or Error if there is no room.
class Output {
 public:
  explicit Output(OutputFormat format = OutputFormat::kTable);

  OutputFormat format() const { return format_; }

  // A command's one result: an outline, CSV rows of name and value, or one line of JSON.
  template <HasFields T>
  void Print(const T& result) {
    format_ == OutputFormat::kJson ? PrintJson(result) : PrintNode(Erase(result));
  }

  // The same, but in place of the outline comes what `report` makes of the result.
  template <HasFields T>
  void Print(const T& result, std::string (*report)(const T&)) {
    format_ == OutputFormat::kTable ? void(Text() += report(result)) : Print(result);
  }

  // One of many results of the same type: a row under headings, or one line of JSON.
  template <HasFields T>
  void PrintRow(const T& row) {
    format_ == OutputFormat::kJson ? PrintJson(row) : PrintNodeRow(Erase(row));
  }

  // As PrintRow for each, but the threads share the formatting of CSV and JSON.
  template <HasFields T>
  void PrintRows(const std::vector<T>& rows, const Context& context) {
    const size_t in_turn = format_ == OutputFormat::kTable ? rows.size() : 1;
    for (size_t i = 0; i < std::min(in_turn, rows.size()); ++i) PrintRow(rows[i]);
    PrintLines(in_turn, rows.size(), context, [&](size_t i, std::string& out) {
      format_ == OutputFormat::kJson ? AppendJson(out, rows[i]) : AppendCsvRow(out, Erase(rows[i]));
    });
  }

  template <HasFields T>
  void PrintJson(const T& value) {
    AppendJson(Text(), value);
    pending_ += '\n';
  }

  // For a command's own layout: what is appended goes out as it is, after any rows. Users' text
  // must pass through TextTable, PrintableText or AppendCsv. Ask again for each piece, since this
  // is when a full buffer is written.
  std::string& Text();

  // Appends one guarded cell, with no separator.
  void AppendCsv(std::string_view text);

  void Flush();

 private:
  template <class T>
  Node Erase(const T& value) const {
    return ToNode(value, format_ == OutputFormat::kCsv);
  }
  void PrintNode(Node node);
  void PrintNodeRow(Node node);
  void PrintCsvRow(const std::vector<TableCell>& cells);
  void AppendGuarded(std::string& out, std::string_view text) const;
  void AppendCsvRow(std::string& out, Node node) const;
  void AppendCsvCells(std::string& out, const std::vector<TableCell>& cells) const;
  void PrintLines(size_t first, size_t end, const Context& context,
                  const std::function<void(size_t line, std::string& out)>& append);
  void WritePending();

  OutputFormat format_;
  bool is_terminal_;
  std::string pending_;
  std::optional<TextTable> rows_;  // set by the first PrintRow
};

}  // namespace rankfold
