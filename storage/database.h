// RocksDB as the store uses it: ordered keys, snapshots, and two ways to write atomically. Failures
// are thrown, as CorruptionError where a file is damaged.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file.h"
#include "storage/schema.h"

namespace rocksdb {
class DB;
class Snapshot;
class SstFileWriter;
}  // namespace rocksdb

namespace rankfold {

class GuardedFiles;

// kMerge appends parts to a packed row.
enum class Action { kPut, kMerge, kDelete };

struct Operation {
  Action action;
  std::string key;
  std::string value;
};

struct TableFile {
  std::string path;
  std::string checksum;  // once it is finished
};

// Writes operations, in the rising order of their keys, to a file for Database::Ingest.
class TableWriter {
 public:
  explicit TableWriter(const std::string& path);
  ~TableWriter();

  void Add(Action action, std::string_view key, std::string_view value);
  uint64_t size() const;
  // Returns the file's checksum.
  std::string Finish();

 private:
  std::string path_;
  std::unique_ptr<GuardedFiles> files_;
  std::unique_ptr<rocksdb::SstFileWriter> writer_;
};

// Safe to share between threads.
class Database {
 public:
  // kRead sees the store as it was when opened, and works beside a writer in any process. The other
  // two need the lease.
  enum class Mode { kRead, kWrite, kCreate };
  Database(std::string folder, Mode mode);
  ~Database();

  // To the write-ahead log; durable after the next SyncLog.
  void Write(std::span<const Operation> operations);
  void SyncLog();
  // Takes over table files whose keys do not overlap: all or none, and durably.
  void Ingest(std::span<const TableFile> tables);

  // Empties the write-ahead log, which every reader would otherwise have to replay.
  void Flush();
  void AwaitCompactions();
  // Rewrites every table without what no snapshot can see.
  void CompactAll();
  // Stops all changes to the folder for good, so that the lease can go. Reads go on.
  void Retire();

  // The tables and, last, the manifest. Together they hold all that was written.
  std::vector<LiveFile> OpenLiveFiles();
  // Compares every table with its checksum. Returns false if a writer has since removed one.
  bool VerifyFiles() const;

 private:
  friend class DatabaseSnapshot;
  void OpenToRead();

  std::string folder_;
  Mode mode_;
  std::string opened_manifest_;
  std::unique_ptr<GuardedFiles> files_;
  std::unique_ptr<rocksdb::DB> db_;
};

// The keys as they stood at one moment. Safe to share between threads.
class DatabaseSnapshot {
 public:
  // Without a database, it is empty.
  explicit DatabaseSnapshot(std::shared_ptr<Database> database = nullptr);
  DatabaseSnapshot(const DatabaseSnapshot&) = delete;
  DatabaseSnapshot& operator=(const DatabaseSnapshot&) = delete;
  ~DatabaseSnapshot();

  const Database* database() const { return database_.get(); }

  // Returns whether there is such a key; `value` is empty if not.
  bool Get(std::string_view key, std::string& value) const;

  using Visitor = std::function<void(std::string_view key, std::string_view value)>;
  // The keys from `first` up to, but not including, `end`.
  void Scan(std::string_view first, std::string_view end, const Visitor& visit) const;
  void Scan(Area area, const Visitor& visit) const;

 private:
  std::shared_ptr<Database> database_;
  const rocksdb::Snapshot* snapshot_ = nullptr;
};

}  // namespace rankfold
