#include "storage/model_file.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "engine/base/error.h"
#include "storage/bytes.h"
#include "storage/layout.h"

namespace rankfold {
namespace {

constexpr std::string_view kModelMagic = "rankfold model\n";
constexpr size_t kArrayAlignment = 64;
constexpr size_t kBlockBytes = 65536;

[[noreturn]] void ThrowDamagedModel(const std::string& path, std::string_view how) {
  throw CorruptionError("the model file {} is {}: run rankfold build again", path, how);
}

// Passes the arrays to the file in whole blocks, and keeps the checksum of each.
class BlockWriter {
 public:
  BlockWriter(NewFile& file, const Context& context) : file_(file), context_(context) {}

  uint64_t size() const { return file_.size() + buffer_.size(); }

  void AppendAligned(std::string_view bytes) {
    while (!bytes.empty()) {
      const size_t count = std::min(bytes.size(), kBufferBytes - buffer_.size());
      buffer_.append(bytes.substr(0, count));
      bytes.remove_prefix(count);
      buffer_.append(-buffer_.size() % kArrayAlignment, '\0');
      if (buffer_.size() == kBufferBytes) Drain();
    }
  }

  std::string Finish() {
    Drain();
    return checksums_;
  }

 private:
  static constexpr size_t kBufferBytes = 16 * kBlockBytes;

  void Drain() {
    context_.CheckCancelled();
    for (size_t start = 0; start < buffer_.size(); start += kBlockBytes) {
      AppendNumber(checksums_, Checksum(std::string_view(buffer_).substr(start, kBlockBytes)));
    }
    file_.Append(buffer_);
    buffer_.clear();
  }

  NewFile& file_;
  const Context& context_;
  std::string buffer_;
  std::string checksums_;
};

class MappedArrays : public ArrayOwner {
 public:
  MappedArrays(const File& file, size_t size, std::string_view checksums)
      : path_(file.path()), checksums_(checksums), verified_(checksums.size() / sizeof(uint64_t)) {
    unverified_ = verified_.size();
    void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
    if (data == MAP_FAILED) ThrowFileError("map", path_);
    bytes_ = {static_cast<const std::byte*>(data), size};
  }
  ~MappedArrays() override { munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size()); }

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  void VerifyBlocks(std::span<const std::byte> part) const override {
    const size_t start = part.data() - bytes_.data();
    for (size_t block = start / kBlockBytes; block * kBlockBytes < start + part.size(); ++block) {
      if (!verified_[block].load(std::memory_order_relaxed)) VerifyBlock(block);
    }
  }

  [[gnu::noinline]] void VerifyBlock(size_t block) const {
    const std::string_view all(reinterpret_cast<const char*>(bytes_.data()), bytes_.size());
    if (Checksum(all.substr(block * kBlockBytes, kBlockBytes)) !=
        LoadNumber<uint64_t>(&checksums_[block * sizeof(uint64_t)])) {
      ThrowDamagedModel(path_, fmt::format("damaged after byte {}", block * kBlockBytes));
    }
    if (!verified_[block].exchange(true)) --unverified_;
  }

  std::string path_;
  std::span<const std::byte> bytes_;
  std::string checksums_;
  mutable std::vector<std::atomic<bool>> verified_;
};

}  // namespace

uint64_t WriteArrayFile(NewFile& file, const ArrayTable& model, const Context& context) {
  BlockWriter blocks(file, context);
  blocks.AppendAligned(kModelMagic);
  std::string table;
  AppendNumber(table, static_cast<uint32_t>(model.size()));
  for (const auto& [name, array] : model) {
    AppendString(table, name);
    AppendNumber(table, blocks.size());
    AppendNumber(table, uint64_t{array.size()});
    blocks.AppendAligned({reinterpret_cast<const char*>(array.Read().data()), array.size()});
  }
  AppendString(table, blocks.Finish());
  AppendNumber(table, file.size());
  file.Append(table);
  return Checksum(table);
}

ModelRecord WriteModelFile(const std::string& root, const ArrayTable& model, uint64_t revision,
                           const Context& context) {
  MakeFolder(ModelFolder(root));
  const std::string name = fmt::format("{}-{}.model", revision, RandomName());
  NewFile file(ModelFolder(root) + "/" + name);
  const uint64_t checksum = WriteArrayFile(file, model, context);
  file.Keep();
  SyncFolder(ModelFolder(root));
  return {name, revision, checksum};
}

ModelHandle::ModelHandle(const std::string& root, ModelRecord record)
    : record_(std::move(record)),
      path_(ModelFolder(root) + "/" + record_.name),
      file_(File::OpenIfPresent(path_)) {}

ArrayTable ModelHandle::Map(bool verify_all) const {
  if (!file_) ThrowDamagedModel(path_, "missing");
  return MapArrayFile(*file_, record_.checksum, verify_all);
}

ArrayTable MapArrayFile(const File& file, uint64_t checksum, bool verify_all) {
  // The table ends the file, and ends with its own offset.
  const uint64_t size = file.Size();
  std::string table;
  if (size > kArrayAlignment) file.Read(size - sizeof(uint64_t), sizeof(uint64_t), table);
  const uint64_t table_start = table.size() == 8 ? LoadNumber<uint64_t>(table.data()) : size;
  table.clear();
  if (table_start < size) file.Read(table_start, size - table_start, table);
  if (Checksum(table) != checksum) ThrowDamagedModel(file.path(), "damaged or cut short");

  struct Place {
    std::string_view name;
    uint64_t offset;
    uint64_t size;
  };
  ByteReader reader(table);
  std::vector<Place> places(reader.TakeNumber<uint32_t>());
  for (Place& place : places) {
    place = {reader.TakeString(), reader.TakeNumber<uint64_t>(), reader.TakeNumber<uint64_t>()};
  }
  const auto owner = std::make_shared<MappedArrays>(file, table_start, reader.TakeString());
  if (verify_all) owner->Verify(owner->bytes());
  ArrayTable model;
  for (const Place& place : places) {
    model.emplace(place.name,
                  Array<std::byte>(owner->bytes().subspan(place.offset, place.size), owner));
  }
  return model;
}

}  // namespace rankfold
