#include "storage/schema.h"

#include <xxhash.h>

#include <algorithm>

#include "storage/bytes.h"

namespace rankfold {
namespace {

constexpr uint8_t kNoKind = 0xff;
constexpr uint8_t kUnavailableFlag = 1;
constexpr uint8_t kCataloguedFlag = 2;

// Big-endian, so that keys lie in the order of their numbers.
std::string NumberedKey(Area area, uint64_t number, int bytes) {
  std::string key = Key(area);
  while (bytes-- > 0) key += static_cast<char>(number >> (8 * bytes));
  return key;
}

}  // namespace

uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string Digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::string digest;
  AppendNumber(digest, hash.low64);
  AppendNumber(digest, hash.high64);
  return digest;
}

std::string Key(Area area, std::string_view rest) {
  return std::string(1, static_cast<char>(area)).append(rest);
}

std::string Key(Area area, Number number) { return NumberedKey(area, number, sizeof(Number)); }

std::string WideKey(Area area, uint64_t number) {
  return NumberedKey(area, number, sizeof(number));
}

uint64_t KeyNumber(std::string_view key) {
  uint64_t number = 0;
  for (const char byte : key.substr(1)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

void Touched::Sort() {
  for (const Axis axis : kAxes) {
    std::vector<Number>& numbers = On(axis);
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  }
}

void AppendModelRecords(std::string& bytes, const std::vector<ModelRecord>& records) {
  AppendNumber(bytes, static_cast<uint32_t>(records.size()));
  for (const ModelRecord& record : records) {
    AppendString(bytes, record.name);
    AppendNumber(bytes, record.revision);
    AppendNumber(bytes, record.checksum);
  }
}

std::vector<ModelRecord> TakeModelRecords(ByteReader& reader) {
  std::vector<ModelRecord> records;
  for (auto count = reader.TakeNumber<uint32_t>(); count > 0; --count) {
    records.push_back({.name = std::string(reader.TakeString()),
                       .revision = reader.TakeNumber<uint64_t>(),
                       .checksum = reader.TakeNumber<uint64_t>()});
  }
  return records;
}

std::string Encode(const StoreState& state) {
  std::string bytes;
  AppendNumber(bytes, state.revision);
  AppendNumber(bytes, state.kind ? static_cast<uint8_t>(*state.kind) : kNoKind);
  AppendString(bytes, state.language);
  AppendNumber(bytes, static_cast<uint8_t>(state.has_times));
  for (const Number next : state.next_number) AppendNumber(bytes, next);
  AppendNumber(bytes, state.log_start);
  AppendNumber(bytes, state.requests);
  AppendModelRecords(bytes, state.models);
  AppendNumber(bytes, state.rolled_back);
  AppendNumber(bytes, static_cast<uint32_t>(state.forks.size()));
  for (const Fork& fork : state.forks) {
    AppendNumber(bytes, fork.revision);
    AppendNumber(bytes, fork.time);
  }
  return bytes;
}

StoreState DecodeState(std::string_view bytes) {
  ByteReader reader(bytes);
  StoreState state;
  state.revision = reader.TakeNumber<uint64_t>();
  if (const auto kind = reader.TakeNumber<uint8_t>(); kind != kNoKind) {
    state.kind = static_cast<Kind>(kind);
  }
  state.language = reader.TakeString();
  state.has_times = reader.TakeNumber<uint8_t>() != 0;
  for (Number& next : state.next_number) next = reader.TakeNumber<Number>();
  state.log_start = reader.TakeNumber<uint64_t>();
  state.requests = reader.TakeNumber<uint64_t>();
  state.models = TakeModelRecords(reader);
  if (!reader.done()) state.rolled_back = reader.TakeNumber<uint64_t>();
  for (auto count = reader.done() ? 0 : reader.TakeNumber<uint32_t>(); count > 0; --count) {
    state.forks.push_back({reader.TakeNumber<uint64_t>(), reader.TakeNumber<int64_t>()});
  }
  return state;
}

std::string Encode(const StoredLabel& label) {
  std::string bytes;
  AppendNumber(bytes, static_cast<uint8_t>((label.available ? 0 : kUnavailableFlag) |
                                           (label.catalogued ? kCataloguedFlag : 0)));
  AppendString(bytes, label.id);
  AppendString(bytes, label.title);
  AppendNumber(bytes, static_cast<uint32_t>(label.tags.size()));
  for (const std::string& tag : label.tags) AppendString(bytes, tag);
  return bytes;
}

StoredLabel DecodeLabel(std::string_view bytes) {
  ByteReader reader(bytes);
  StoredLabel label;
  const auto flags = reader.TakeNumber<uint8_t>();
  label.available = (flags & kUnavailableFlag) == 0;
  label.catalogued = (flags & kCataloguedFlag) != 0;
  label.id = reader.TakeString();
  label.title = reader.TakeString();
  for (auto count = reader.TakeNumber<uint32_t>(); count > 0; --count) {
    label.tags.emplace_back(reader.TakeString());
  }
  return label;
}

std::string Encode(const Touched& touched) {
  std::string bytes;
  for (const std::vector<Number>* numbers : {&touched.rows, &touched.columns}) {
    AppendNumber(bytes, static_cast<uint32_t>(numbers->size()));
    for (const Number number : *numbers) AppendNumber(bytes, number);
  }
  return bytes;
}

void DecodeTouched(std::string_view bytes, Touched& touched) {
  ByteReader reader(bytes);
  for (const Axis axis : kAxes) {
    for (auto count = reader.TakeNumber<uint32_t>(); count > 0; --count) {
      touched.On(axis).push_back(reader.TakeNumber<Number>());
    }
  }
}

}  // namespace rankfold
