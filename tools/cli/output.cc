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

void Output::AppendCsv(std::string_view text) { AppendGuarded(pending_, text); }

void Output::AppendGuarded(std::string& out, std::string_view text) const {
  is_terminal_ ? AppendCsvCell(out, PrintableText(text)) : AppendCsvCell(out, text);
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
  AppendCsvCells(Text(), cells);
  pending_ += '\n';
}

void Output::AppendCsvRow(std::string& out, Node node) const {
  std::vector<TableCell> cells;
  Flatten(node, cells, nullptr);
  AppendCsvCells(out, cells);
}

void Output::AppendCsvCells(std::string& out, const std::vector<TableCell>& cells) const {
  for (const TableCell& cell : cells) {
    if (&cell != cells.data()) out += ',';
    cell.is_number ? void(out += cell.text) : AppendGuarded(out, cell.text);
  }
}

void Output::PrintLines(size_t first, size_t end, const Context& context,
                        const std::function<void(size_t, std::string&)>& append) {
  constexpr size_t kLinesPerBlock = 256;
  std::vector<std::string> blocks(size_t{8} * context.threads);
  for (; first < end; first += blocks.size() * kLinesPerBlock) {
    const size_t count = std::min(end - first, blocks.size() * kLinesPerBlock);
    context.ParallelFor(count, kLinesPerBlock, [&](size_t begin, size_t stop, int /*thread*/) {
      std::string block =
          std::move(blocks[begin / kLinesPerBlock]);  // away from shared cache lines
      for (size_t i = begin; i < stop; ++i) {
        append(first + i, block);
        block += '\n';
      }
      blocks[begin / kLinesPerBlock] = std::move(block);
    });
    for (std::string& block : blocks) {
      Text() += block;
      block.clear();
    }
  }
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
