// One input as it is read: a window of whole lines of UTF-8 that slides over it, the place that
// errors name, and the summary so far.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "engine/base/context.h"
#include "storage/formats/byte_input.h"
#include "storage/formats/problems.h"
#include "storage/formats/read_options.h"
#include "storage/formats/summary.h"
#include "storage/formats/text_input.h"

namespace rankfold {

inline bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }
inline bool IsBlank(char c) { return c == ' ' || c == '\t'; }

// Removes the first line from `text`, and returns it without its LF, CR LF or CR.
std::string_view TakeLine(std::string_view& text);
// Removes the first word and the blanks before it; empty if there is none.
std::string_view TakeWord(std::string_view& text);
int64_t CountLineEnds(std::string_view text);

class Source {
 public:
  // This many bytes after the window may be read, though they mean nothing.
  static constexpr size_t kPadding = 64;

  // `context` must outlive the source.
  Source(const std::string& path, TableOptions options, const Context& context);

  // The lines that are in memory and not yet consumed. The last one has its line end.
  std::string_view window() const { return {buffer_.data() + begin_, lines_end_ - begin_}; }
  // Whether no text follows the window.
  bool ended() const { return ended_; }
  // Makes the window longer, which moves it; false at the end of the input.
  bool Grow();
  // The window, grown to `size` bytes if there are so many.
  std::string_view Peek(size_t size);
  // Enough of the window to tell the format by, after consuming the empty lines before it.
  std::string_view Sample();

  // Takes the next row off the window. Errors then name the line on which it starts.
  void Consume(size_t size, int64_t line_ends) {
    begin_ += size;
    line_ = next_line_;
    next_line_ += line_ends;
  }
  bool NextLine(std::string_view& line);

  int64_t line() const { return line_; }
  int64_t next_line() const { return next_line_; }
  // Makes errors name this line, or none for 0.
  void Blame(int64_t line) { line_ = line; }

  // Runs `read`, and puts the file and line before the message of an InputError from it.
  void Locate(const std::function<void()>& read);

  // Calls `step` until it returns false. With skip_bad_rows, goes on after an InputError, so `step`
  // must consume a row before it judges it.
  void ForEachRow(auto&& step) {
    for (;;) {
      try {
        while (step()) {
        }
        return CheckSomeRowWasGood();
      } catch (const FileError&) {
        throw;
      } catch (const InputError& error) {
        if (!options_.skip_bad_rows) throw RowError("{}", error.what());
        SkipRow(error);
      }
    }
  }

  // Has `scan` read a second source of the same text, for what a sample cannot settle; from a pipe
  // that is only its start. Call it before consuming any row. Bad rows are passed over.
  void LookAhead(const std::function<void(Source&)>& scan);

  // Tells the user something about this input.
  void Notice(std::string_view message) const;

  ByteInput& bytes() {
    text_.Pause();
    return bytes_;
  }
  const TableOptions& options() const { return options_; }
  FileSummary& summary() { return summary_; }

 private:
  void Append(const TextChunk& chunk);
  void SkipRow(const InputError& error);
  void CheckSomeRowWasGood();

  std::string path_;
  TableOptions options_;
  const Context& context_;
  ByteInput bytes_;
  TextInput text_;
  std::string buffer_;
  size_t begin_ = 0;      // of the window
  size_t lines_end_ = 0;  // of the window
  size_t end_ = 0;        // of what is decoded
  bool started_ = false;
  bool ended_ = false;
  int64_t line_ = 0;
  int64_t next_line_ = 1;
  FileSummary summary_;
};

// Opens `path`, runs `read` with its errors located, and returns the summary.
FileSummary ReadSource(const std::string& path, const TableOptions& options, const Context& context,
                       const std::function<void(Source&)>& read);

}  // namespace rankfold
