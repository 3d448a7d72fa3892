// The bytes of a file or of standard input, with gzip or zstd undone.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/base/context.h"
#include "storage/formats/summary.h"

namespace rankfold {

class ByteInput {
 public:
  // The file is opened by the first read.
  ByteInput(const std::string& path, const Context& context);
  ~ByteInput();

  // Gives these bytes in place of the file's. `bytes` must outlive this.
  void Substitute(std::string_view bytes);

  // The next chunk, valid until the following one is asked for; empty at the end.
  std::string_view Next();
  // What Next will give.
  std::string_view Peek();

  // Next in two steps. For a file that can_reopen, the first may run on any thread.
  std::string_view NextUnreported();
  void ReportProgress() const;

  // Whether opening the path again gives the same bytes, as it does not for a pipe.
  bool can_reopen() const;
  // Of the bytes given so far.
  ContentHash Hash() const;

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
  std::string_view peeked_;
};

}  // namespace rankfold
