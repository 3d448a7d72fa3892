// NumPy's .npy: a magic string, a version, a Python dictionary as header, then the array's bytes.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "storage/formats/matrices.h"

namespace rankfold {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kMaxNpyHeader = 65'536;

class ByteCursor {
 public:
  explicit ByteCursor(ByteInput& input) : input_(input) {}

  // Valid until the next call.
  std::string_view Take(size_t size) {
    if (chunk_.size() >= size) {
      const std::string_view taken = chunk_.substr(0, size);
      chunk_.remove_prefix(size);
      return taken;
    }
    for (joined_.clear(); joined_.size() < size;) {
      if (AtEnd()) throw FileError("it is cut short");
      const std::string_view part = chunk_.substr(0, size - joined_.size());
      joined_ += part;
      chunk_.remove_prefix(part.size());
    }
    return joined_;
  }

  uint64_t TakeUnsigned(size_t size, bool big_endian) {
    const std::string_view bytes = Take(size);
    uint64_t bits = 0;
    for (size_t i = 0; i < size; ++i) {
      bits = bits << 8 | static_cast<unsigned char>(bytes[big_endian ? i : size - 1 - i]);
    }
    return bits;
  }

  bool AtEnd() {
    if (chunk_.empty()) chunk_ = input_.Next();
    return chunk_.empty();
  }

 private:
  ByteInput& input_;
  std::string_view chunk_;
  std::string joined_;
};

// What follows 'key': in the header.
std::string_view HeaderValue(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of("'\": ", header.find(key) + key.size());
  if (header.find(key) == std::string_view::npos || start == std::string_view::npos) {
    throw FileError("its .npy header has no {}", key);
  }
  return header.substr(start);
}

double FromHalf(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  if (exponent == 31) return NAN;
  const double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

class ElementType {
 public:
  // Such as <f8.
  explicit ElementType(std::string_view description) {
    description = description.substr(0, description.find_first_of("'\""));
    if (description.size() == 3) {
      big_endian_ = description[0] == '>';
      kind_ = description[1];
      size_ = description[2] - '0';
    }
    if (description.find('c') == 1) {
      throw FileError("its values are complex; only real ones can be read");
    }
    if (std::string_view("fiub").find(kind_) == std::string_view::npos || size_ > 8 ||
        !std::has_single_bit(size_) || (kind_ == 'f' && size_ == 1)) {
      throw FileError("its dtype {} is not a plain number: save it as float64",
                      Excerpt(description));
    }
  }

  double Take(ByteCursor& cursor) const {
    const uint64_t bits = cursor.TakeUnsigned(size_, big_endian_);
    if (kind_ == 'f' && size_ == 8) return std::bit_cast<double>(bits);
    if (kind_ == 'f' && size_ == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
    if (kind_ == 'f') return FromHalf(bits);
    const size_t unused = 64 - 8 * size_;
    if (kind_ == 'i') return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
    return static_cast<double>(bits);
  }

 private:
  bool big_endian_ = false;
  char kind_ = '?';
  size_t size_ = 0;
};

// A vector is one column.
std::array<size_t, 2> ParseShape(std::string_view text) {
  std::string tuple(text.substr(0, text.find(')')));
  std::replace_if(
      tuple.begin(), tuple.end(), [](char c) { return c == '(' || c == ',' || c == 'L'; }, ' ');
  std::vector<size_t> shape;
  text = tuple;
  for (std::string_view word = TakeWord(text); !word.empty(); word = TakeWord(text)) {
    const std::optional<size_t> size = ParseInteger<size_t>(word);
    if (!size) throw FileError("its .npy header has a malformed shape");
    shape.push_back(*size);
  }
  if (shape.empty() || shape.size() > 2) {
    throw FileError("the array has {} dimensions, where a matrix has 2", shape.size());
  }
  return {shape[0], shape.size() == 2 ? shape[1] : 1};
}

}  // namespace

bool StartsLikeNpy(std::string_view bytes) { return bytes.starts_with(kNpyMagic); }

void ReadNpy(Source& source, EntryWriter& writer) {
  source.summary().format = "npy";
  ByteCursor cursor(source.bytes());
  const char version = cursor.Take(kNpyMagic.size() + 2)[kNpyMagic.size()];
  const size_t header_size = cursor.TakeUnsigned(version == 1 ? 2 : 4, /*big_endian=*/false);
  if (header_size > kMaxNpyHeader) throw FileError("its .npy header is too long");
  const std::string header(cursor.Take(header_size));
  const ElementType type(HeaderValue(header, "descr"));
  const bool by_columns = HeaderValue(header, "fortran_order").starts_with("True");
  const auto [rows, columns] = ParseShape(HeaderValue(header, "shape"));
  CheckDimension(rows, Axis::kRows);
  CheckDimension(columns, Axis::kColumns);

  for (size_t i = 0; i < rows * columns; ++i) {
    const size_t row = 1 + (by_columns ? i % rows : i / columns);
    const size_t column = 1 + (by_columns ? i / rows : i % columns);
    const double value = type.Take(cursor);
    if (!std::isfinite(value)) {
      throw FileError("the value in row {}, column {} is not a finite number", row, column);
    }
    if (value != 0) writer.AddNumbered(row, column, value);
  }
  if (!cursor.AtEnd()) throw FileError("more bytes follow the array");
  writer.DeclareNumbered(Axis::kRows, rows);
  writer.DeclareNumbered(Axis::kColumns, columns);
}

}  // namespace rankfold
