// The CRC32C of each of RocksDB's files, by the processor's instruction where it has one. RocksDB,
// as Debian builds it, does without, and takes five times as long. Only database.cc includes this.
#pragma once

#include <rocksdb/file_checksum.h>

#include <memory>
#include <string>

#include "storage/bytes.h"

namespace rankfold {

#ifdef __x86_64__
class QuickCrc32c : public rocksdb::FileChecksumGenerator {
 public:
  [[gnu::target("sse4.2")]] void Update(const char* data, size_t size) override {
    uint64_t crc = crc_;
    for (; size >= 8; data += 8, size -= 8) {
      crc = __builtin_ia32_crc32di(crc, LoadNumber<uint64_t>(data));
    }
    for (; size > 0; ++data, --size) crc = __builtin_ia32_crc32qi(crc, *data);
    crc_ = crc;
  }
  void Finalize() override {}
  std::string GetChecksum() const override {
    std::string big_endian;
    AppendNumber(big_endian, __builtin_bswap32(~crc_));
    return big_endian;
  }
  const char* Name() const override { return rocksdb::kStandardDbFileChecksumFuncName; }

 private:
  uint32_t crc_ = ~0U;
};

class QuickCrc32cFactory : public rocksdb::FileChecksumGenFactory {
 public:
  std::unique_ptr<rocksdb::FileChecksumGenerator> CreateFileChecksumGenerator(
      const rocksdb::FileChecksumGenContext& /*context*/) override {
    return std::make_unique<QuickCrc32c>();
  }
  const char* Name() const override { return "FileChecksumGenCrc32cFactory"; }
};
#endif

inline std::shared_ptr<rocksdb::FileChecksumGenFactory> FileChecksums() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return std::make_shared<QuickCrc32cFactory>();
#endif
  return rocksdb::GetFileChecksumGenCrc32cFactory();
}

}  // namespace rankfold
