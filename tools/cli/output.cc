#include "tools/cli/output.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "tools/cli/cell_text.h"
#include "tools/cli/console.h"

namespace rankfold {
namespace {

constexpr size_t kOutputBufferBytes = 1 << 16;
// A table's columns are aligned over this many rows at a time.
constexpr size_t kRowsAligned = 2000;

}  // namespace

Output::Output(OutputFormat format) : format_(format), is_terminal_(isatty(STDOUT_FILENO) != 0) {}

std::string& Output::Text() {
  if (rows_) rows_->MoveTo(pending_);
  if (pending_.size() >= kOutputBufferBytes) WritePending();
  return pending_;
}

void Output::AppendCsv(std::string_view text) {
  is_terminal_ ? AppendCsvCell(pending_, PrintableText(text)) : AppendCsvCell(pending_, text);
}

void Output::Flush() {
  Text();
  WritePending();
}

void Output::PrintNode(Node node) {
  if (format_ != OutputFormat::kCsv) {
    AppendOutline(Text(), node);
    return;
  }
  std::vector<TableCell> cells;
  std::vector<std::string> names;
  Flatten(node, cells, &names);
  PrintCsvRow({{"name"}, {"value"}});
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].text.empty()) PrintCsvRow({{names[i]}, cells[i]});
  }
}

void Output::PrintNodeRow(Node node) {
  std::vector<TableCell> cells;
  std::vector<std::string> names;
  Flatten(node, cells, rows_ ? nullptr : &names);
  if (!rows_) {
    rows_.emplace(names);
    if (format_ == OutputFormat::kCsv) pending_ += fmt::format("{}\n", fmt::join(names, ","));
  }
  if (format_ == OutputFormat::kCsv) {
    PrintCsvRow(cells);
    return;
  }
  rows_->Add(std::move(cells));
  if (rows_->size() == kRowsAligned) Text();
}

void Output::PrintCsvRow(const std::vector<TableCell>& cells) {
  Text();
  for (const TableCell& cell : cells) {
    if (&cell != cells.data()) pending_ += ',';
    AppendCsv(cell.text);
  }
  pending_ += '\n';
}

void Output::WritePending() {
  if (is_terminal_) EraseProgress();
  for (std::string_view rest = pending_; !rest.empty();) {
    const ssize_t written = write(STDOUT_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EPIPE) {
      throw OutputClosed();
    } else if (errno == EAGAIN) {
      pollfd ready{.fd = STDOUT_FILENO, .events = POLLOUT};
      poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      throw Error("cannot write to standard output: {}", std::strerror(errno));
    }
    if (!rest.empty() && WasInterrupted()) throw Cancelled("interrupted");
  }
  pending_.clear();
}

}  // namespace rankfold
