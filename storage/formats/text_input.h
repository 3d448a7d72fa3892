// The chunks of a ByteInput as UTF-8. Past the start of a file, another thread reads, decompresses
// and decodes them ahead of their use.
#pragma once

#include <exception>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/formats/byte_input.h"

namespace rankfold {

struct TextChunk {
  std::string_view text;
  bool last = false;
  std::string_view fault;  // "a byte" or "a zero byte", if such a one comes next and is not text
};

class TextInput {
 public:
  // `bytes` must outlive this. Throws UsageError for an unknown encoding.
  TextInput(ByteInput& bytes, const std::string& encoding, int threads);
  ~TextInput();

  // Valid until the next call. None follows the last, or one with a fault.
  TextChunk Next();
  // Leaves the ByteInput alone until the next call of Next.
  void Pause() const;

 private:
  struct Decoder;
  struct Slot {
    std::string buffer;
    TextChunk chunk;
    std::exception_ptr failure;
  };

  void Decode(std::string_view bytes, Slot& slot);
  void ReadAhead();

  ByteInput& bytes_;
  std::unique_ptr<Decoder> decoder_;
  bool may_read_ahead_;
  size_t given_ = 0;
  std::vector<Slot> current_, ahead_;
  std::future<void> read_;  // last, so that it ends before what it uses
};

}  // namespace rankfold
