#include "storage/formats/source.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rankfold {

std::string_view TakeLine(std::string_view& text) {
  // Searching in steps keeps a file whose lines all end in CR from being searched whole each time.
  constexpr size_t kStep = 512;
  size_t size = 0;
  while (size < text.size() && !IsLineEnd(text[size])) {
    std::string_view step = text.substr(size, kStep);
    step = step.substr(0, step.find('\n'));
    size += std::min(step.size(), step.find('\r'));
  }
  const std::string_view line = text.substr(0, size);
  text.remove_prefix(size);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

std::string_view TakeWord(std::string_view& text) {
  size_t begin = 0;
  while (begin < text.size() && IsBlank(text[begin])) ++begin;
  size_t end = begin;
  while (end < text.size() && !IsBlank(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

int64_t CountLineEnds(std::string_view text) {
  int64_t count = text.empty() || IsLineEnd(text.back()) ? 0 : -1;
  for (; !text.empty(); ++count) TakeLine(text);
  return count;
}

Source::Source(const std::string& path, TableOptions options, const Context& context)
    : path_(path),
      options_(std::move(options)),
      context_(context),
      bytes_(path, context),
      text_(bytes_, options_.encoding, context.threads),
      summary_{.path = path == "-" ? "standard input" : path} {}

void Source::Append(const TextChunk& chunk) {
  // One more for a last line's end.
  buffer_.resize(std::max(buffer_.size(), end_ + chunk.text.size() + 1 + kPadding));
  end_ += chunk.text.copy(buffer_.data() + end_, chunk.text.size());
  const std::string_view text(buffer_.data(), end_);
  if (!chunk.fault.empty()) {
    Blame(next_line_ + CountLineEnds(text.substr(begin_)));
    throw FileError(
        "{} is not {} text: name the file's encoding with --encoding, such as windows-1252 or "
        "UTF-16",
        chunk.fault, options_.encoding);
  }
  if (!std::exchange(started_, true) && text.starts_with("\xef\xbb\xbf")) begin_ = lines_end_ = 3;
}

bool Source::Grow() {
  if (ended_) return false;
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  lines_end_ -= begin_;
  end_ -= std::exchange(begin_, 0);
  const size_t old_size = window().size();
  // Growing by half keeps the rescans of a long row linear.
  const size_t wanted = std::min(old_size + old_size / 2, kMaxLineBytes);
  do {
    if (end_ > kMaxLineBytes) {
      Blame(next_line_);
      throw FileError("the line or row is longer than the limit of {} MiB{}",
                      kMaxLineBytes / kMebibyte, old_size > 0 ? ": is a quote left open?" : "");
    }
    const size_t start = std::max(end_, lines_end_ + 1) - 1;
    const TextChunk chunk = text_.Next();
    Append(chunk);
    ended_ = chunk.last;
    if (ended_ && end_ > begin_ && !IsLineEnd(buffer_[end_ - 1])) buffer_[end_++] = '\n';
    if (ended_) buffer_[end_] = '\0';
    // A CR at the very end may yet be followed by its LF.
    size_t last = !ended_ && end_ > 0 && buffer_[end_ - 1] == '\r' ? end_ - 1 : end_;
    while (last > start && !IsLineEnd(buffer_[last - 1])) --last;
    if (last > start) lines_end_ = last;
  } while (!ended_ && window().size() <= wanted);
  return true;
}

std::string_view Source::Peek(size_t size) {
  while (window().size() < size && Grow()) {
  }
  return window();
}

std::string_view Source::Sample() {
  for (std::string_view rest = Peek(1); !rest.empty(); rest = Peek(1)) {
    std::string_view line = TakeLine(rest);
    if (!TakeWord(line).empty()) break;
    Consume(window().size() - rest.size(), 1);
  }
  Blame(0);
  return Peek(kMebibyte);
}

bool Source::NextLine(std::string_view& line) {
  std::string_view rest = Peek(1);
  if (rest.empty()) return false;
  line = TakeLine(rest);
  Consume(window().size() - rest.size(), 1);
  return true;
}

void Source::Locate(const std::function<void()>& read) {
  const auto place = [&] {
    return line_ == 0 ? summary_.path : fmt::format("{}:{}", summary_.path, line_);
  };
  try {
    read();
  } catch (const RowError& error) {
    throw RowError("{}: {}", place(), error.what());
  } catch (const InputError& error) {
    throw InputError("{}: {}", place(), error.what());
  }
}

void Source::LookAhead(const std::function<void(Source&)>& scan) {
  const Context quiet = {.threads = 1, .is_cancelled = context_.is_cancelled};
  TableOptions options = options_;
  options.skip_bad_rows = true;
  if (!bytes_.can_reopen()) options.encoding = "UTF-8";
  Source second(path_, options, quiet);
  if (!bytes_.can_reopen()) second.bytes_.Substitute(Peek(kMaxLineBytes / 2));
  try {
    scan(second);
  } catch (const InputError&) {
    return;  // The real pass meets the same fault, and knows where it is.
  }
}

void Source::Notice(std::string_view message) const {
  context_.Notice(fmt::format("{}: {}", summary_.path, message));
}

void Source::SkipRow(const InputError& error) {
  constexpr int64_t kReported = 5;
  if (++summary_.skipped_rows > kReported) return;
  context_.Notice(fmt::format("{}:{}: skipped: {}", summary_.path, line_, error.what()));
}

void Source::CheckSomeRowWasGood() {
  Blame(0);
  if (summary_.rows == 0 && summary_.skipped_rows > 0) {
    throw FileError("not one of its {} rows can be read", summary_.skipped_rows);
  }
}

FileSummary ReadSource(const std::string& path, const TableOptions& options, const Context& context,
                       const std::function<void(Source&)>& read) {
  Source source(path, options, context);
  source.Locate([&] { read(source); });
  source.summary().content_hash = source.bytes().Hash();
  return std::move(source.summary());
}

}  // namespace rankfold
