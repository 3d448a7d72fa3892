#include "storage/formats/text_input.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>

#include "storage/formats/problems.h"

namespace rankfold {
namespace {

constexpr size_t kChunksAhead = 8;

bool EndsInput(const TextChunk& chunk) { return chunk.last || !chunk.fault.empty(); }

}  // namespace

struct TextInput::Decoder {
  explicit Decoder(const std::string& encoding) {
    UErrorCode status = U_ZERO_ERROR;
    from.adoptInstead(ucnv_open(encoding.c_str(), &status));
    to.adoptInstead(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
    if (U_FAILURE(status) != 0) {
      throw UsageError("--encoding {} is not known: try UTF-8, windows-1252 or UTF-16",
                       Excerpt(encoding));
    }
  }

  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  std::array<UChar, 1024> pivot = {};
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
};

TextInput::TextInput(ByteInput& bytes, const std::string& encoding, int threads)
    : bytes_(bytes),
      decoder_(std::make_unique<Decoder>(encoding)),
      may_read_ahead_(threads > 1),
      current_(kChunksAhead),
      ahead_(kChunksAhead) {}

TextInput::~TextInput() = default;

// No bytes end the input.
void TextInput::Decode(std::string_view bytes, Slot& slot) {
  constexpr size_t kSpare = 64;
  std::string& buffer = slot.buffer;
  const char* source = bytes.empty() ? "" : bytes.data();
  const char* const source_end = source + bytes.size();
  size_t size = 0;
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    buffer.resize(std::max(buffer.size(), size + (source_end - source) + kSpare));
    char* target = buffer.data() + size;
    status = U_ZERO_ERROR;
    ucnv_convertEx(decoder_->to.getAlias(), decoder_->from.getAlias(), &target,
                   buffer.data() + buffer.size(), &source, source_end, decoder_->pivot.data(),
                   &decoder_->pivot_source, &decoder_->pivot_target,
                   decoder_->pivot.data() + decoder_->pivot.size(), /*reset=*/0,
                   /*flush=*/static_cast<UBool>(bytes.empty()), &status);
    size = target - buffer.data();
  }
  const std::string_view text(buffer.data(), size);
  slot.chunk = {.text = text.substr(0, text.find('\0')), .last = bytes.empty()};
  if (slot.chunk.text.size() < size) slot.chunk.fault = "a zero byte";
  if (U_FAILURE(status) != 0) slot.chunk.fault = "a byte";
}

// A failure waits in its slot, so that it comes after the same rows as without a second thread.
void TextInput::ReadAhead() {
  for (Slot& slot : ahead_) {
    try {
      Decode(bytes_.NextUnreported(), slot);
    } catch (...) {
      slot.failure = std::current_exception();
    }
    if (slot.failure || EndsInput(slot.chunk)) return;
  }
}

TextChunk TextInput::Next() {
  const size_t place = given_++ % kChunksAhead;
  const auto start_reading = [&] {
    read_ = std::async(std::launch::async, &TextInput::ReadAhead, this);
  };
  // A pipe may keep a read waiting, and only the calling thread can be cancelled.
  if (given_ <= kChunksAhead || !may_read_ahead_ || !bytes_.can_reopen()) {
    Decode(bytes_.Next(), current_[0]);
    return current_[0].chunk;
  }
  if (place == 0) {
    if (!read_.valid()) start_reading();
    read_.get();
    bytes_.ReportProgress();
    current_.swap(ahead_);
    const auto ends = [](const Slot& slot) { return slot.failure || EndsInput(slot.chunk); };
    if (std::ranges::none_of(current_, ends)) start_reading();
  }
  if (current_[place].failure) std::rethrow_exception(current_[place].failure);
  return current_[place].chunk;
}

void TextInput::Pause() const {
  if (read_.valid()) read_.wait();
}

}  // namespace rankfold
