#include "storage/formats/byte_input.h"

#define ZLIB_CONST
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "storage/formats/problems.h"

namespace rankfold {
namespace {

using namespace std::string_view_literals;

constexpr size_t kChunkBytes = size_t{1} << 18;

[[noreturn]] void FailToRead(int code) {
  throw FileError("cannot be read: {}", std::generic_category().message(code));
}

void RefuseForeignFormat(std::string_view start) {
  struct Signature {
    size_t offset;
    std::string_view bytes;
    std::string_view advice;
  };
  static constexpr std::array<Signature, 7> kSignatures = {{
      {0, "PK\3\4", "a zip archive, workbook or .npz: unpack it, or save it as CSV"},
      {0, "\xd0\xcf\x11\xe0", "an Office file: save it as CSV"},
      {0, "PAR1\x15", "a Parquet file: save it as CSV"},
      {0, "%PDF-", "a PDF file: save it as text"},
      {0, "\xfd\x37zXZ", "xz data: pipe it through xz -dc"},
      {4, "1AY&SY", "bzip2 data: pipe it through bzip2 -dc"},
      {257, "ustar\0"sv, "a tar archive: unpack it"},
  }};
  for (const Signature& signature : kSignatures) {
    if (start.size() > signature.offset &&
        start.substr(signature.offset).starts_with(signature.bytes)) {
      throw FileError("this is {}", signature.advice);
    }
  }
}

// Takes from `input` and gives at most `room` bytes; returns how many.
class Decompressor {
 public:
  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;
  virtual size_t Step(std::string_view& input, char* output, size_t room) = 0;

  bool within_frame = true;
};

class Gzip : public Decompressor {
 public:
  Gzip() {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  size_t Step(std::string_view& input, char* output, size_t room) override {
    if (!within_frame) inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(output);
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw FileError("the gzip data is damaged: {}",
                      stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    within_frame = status != Z_STREAM_END;
    input.remove_prefix(input.size() - stream_.avail_in);
    return room - stream_.avail_out;
  }

 private:
  z_stream stream_ = {};
};

class Zstd : public Decompressor {
 public:
  Zstd() {
    if (stream_ == nullptr) throw std::bad_alloc();
  }
  ~Zstd() override { ZSTD_freeDStream(stream_); }

  size_t Step(std::string_view& input, char* output, size_t room) override {
    ZSTD_inBuffer from = {input.data(), input.size(), 0};
    ZSTD_outBuffer to = {output, room, 0};
    const size_t status = ZSTD_decompressStream(stream_, &to, &from);
    if (ZSTD_isError(status) != 0) {
      throw FileError("the zstd data cannot be read: {}", ZSTD_getErrorName(status));
    }
    within_frame = status != 0;
    input.remove_prefix(from.pos);
    return to.pos;
  }

 private:
  ZSTD_DStream* stream_ = ZSTD_createDStream();
};

}  // namespace

class ByteInput::Stream {
 public:
  Stream(std::string path, const Context& context) : path_(std::move(path)), context_(context) {
    if (!hash_) throw std::bad_alloc();
    XXH3_128bits_reset(hash_.get());
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (descriptor_ >= 0 && path_ != "-") close(descriptor_);
  }

  std::string_view Next() {
    const bool first = !std::exchange(opened_, true);
    if (first) Open();
    const std::string_view chunk = decompressor_ ? Decompress() : std::exchange(Stored(), {});
    if (first) RefuseForeignFormat(chunk);
    XXH3_128bits_update(hash_.get(), chunk.data(), chunk.size());
    return chunk;
  }

 private:
  friend ByteInput;
  using Chunk = std::array<char, kChunkBytes>;

  void Open() {
    descriptor_ = path_ == "-" ? STDIN_FILENO : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    struct stat status = {};
    if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) FailToRead(errno);
    if (S_ISDIR(status.st_mode)) throw FileError("this is a folder: name the files in it");
    regular_ = S_ISREG(status.st_mode);
    size_ = static_cast<double>(status.st_size);
    const std::string_view start = Stored();
    if (start.starts_with("\x1f\x8b")) {
      decompressor_ = std::make_unique<Gzip>();
    } else if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18")) {
      decompressor_ = std::make_unique<Zstd>();
    }
  }

  // What has been read of the file and not yet used; empty only at its end.
  std::string_view& Stored() {
    if (!stored_.empty() || ended_) return stored_;
    size_t size = 0;
    while (size < kChunkBytes && !ended_) {
      if (!regular_) context_.CheckCancelled();
      pollfd waiting = {.fd = descriptor_, .events = POLLIN};
      if (!regular_ && poll(&waiting, 1, /*timeout=*/100) <= 0) continue;
      const ssize_t count = read(descriptor_, raw_->data() + size, kChunkBytes - size);
      if (count < 0 && errno != EINTR && errno != EAGAIN) FailToRead(errno);
      ended_ = count == 0;
      size += std::max<ssize_t>(count, 0);
    }
    position_ += static_cast<double>(size);
    return stored_ = {raw_->data(), size};
  }

  std::string_view Decompress() {
    size_t size = 0;
    while (size < kChunkBytes && (!Stored().empty() || decompressor_->within_frame)) {
      const bool starved = stored_.empty();
      const size_t count = decompressor_->Step(stored_, plain_->data() + size, kChunkBytes - size);
      if (starved && count == 0 && decompressor_->within_frame) {
        throw FileError("the compressed data is cut short");
      }
      size += count;
    }
    return {plain_->data(), size};
  }

  std::string path_;
  const Context& context_;
  int descriptor_ = -1;
  bool opened_ = false;
  bool ended_ = false;
  bool regular_ = false;
  double size_ = 0;
  double position_ = 0;
  std::unique_ptr<Chunk> raw_ = std::make_unique_for_overwrite<Chunk>();
  std::unique_ptr<Chunk> plain_ = std::make_unique_for_overwrite<Chunk>();
  std::string_view stored_;
  std::unique_ptr<Decompressor> decompressor_;
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash_{XXH3_createState(),
                                                                 XXH3_freeState};
};

ByteInput::ByteInput(const std::string& path, const Context& context)
    : stream_(std::make_unique<Stream>(path, context)) {}

ByteInput::~ByteInput() = default;

void ByteInput::Substitute(std::string_view bytes) {
  stream_->opened_ = stream_->ended_ = true;
  peeked_ = bytes;
}

std::string_view ByteInput::Next() {
  const std::string_view chunk = NextUnreported();
  ReportProgress();
  return chunk;
}

std::string_view ByteInput::NextUnreported() {
  Peek();
  return std::exchange(peeked_, {});
}

void ByteInput::ReportProgress() const {
  const double size = stream_->size_;  // not known of a pipe
  stream_->context_.Progress("reading", size > 0 ? std::min(1.0, stream_->position_ / size) : 0);
}

std::string_view ByteInput::Peek() {
  if (peeked_.empty()) peeked_ = stream_->Next();
  return peeked_;
}

bool ByteInput::can_reopen() const { return stream_->regular_ && stream_->path_ != "-"; }

ContentHash ByteInput::Hash() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(stream_->hash_.get());
  return {hash.high64, hash.low64};
}

}  // namespace rankfold
