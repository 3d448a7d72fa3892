// Standard output: results as a table, as CSV or as JSON Lines, buffered and streamed.
#pragma once

#include <array>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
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
  void WritePending();

  OutputFormat format_;
  bool is_terminal_;
  std::string pending_;
  std::optional<TextTable> rows_;  // set by the first PrintRow
};

}  // namespace rankfold
