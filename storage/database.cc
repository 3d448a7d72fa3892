#include "storage/database.h"

#include <fcntl.h>
#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

#include "engine/base/error.h"
#include "storage/file_checksum.h"
#include "storage/guarded_files.h"
#include "storage/row.h"

namespace rankfold {
namespace {

class RowMerger : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "rankfold.row"; }

  bool FullMergeV2(const MergeOperationInput& input, MergeOperationOutput* output) const override {
    std::string packed = input.existing_value != nullptr ? input.existing_value->ToString() : "";
    for (const rocksdb::Slice& parts : input.operand_list) packed.append(parts.ToStringView());
    std::vector<Entry> entries;
    try {
      RowCombiner().Combine(packed, entries);
    } catch (const CorruptionError&) {
      return false;
    }
    output->new_value.clear();
    PackPart(Rule::kCombined, entries, output->new_value);
    return true;
  }
};

// RocksDB's own log would be one more file to write, and its failures reach us as statuses.
class SilentLogger : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

rocksdb::Options StoreOptions(const GuardedFiles& files) {
  constexpr size_t kMebibyte = 1 << 20;
  static const std::shared_ptr<rocksdb::Cache> cache = rocksdb::NewLRUCache(64 * kMebibyte);
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  table.block_cache = cache;
  table.block_size = 8192;
  // Opening a table then reads next to nothing of its index.
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;

  rocksdb::Options options;
  options.env = files.env();
  options.info_log = std::make_shared<SilentLogger>();
  options.merge_operator = std::make_shared<RowMerger>();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kLZ4Compression;
  options.file_checksum_gen_factory = FileChecksums();
  // The default takes damage in the middle of the log for its end.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  // An open table stays readable after another process has removed it.
  options.max_open_files = -1;
  options.max_file_opening_threads = 1;
  // Bounds the log that a reader replays.
  options.write_buffer_size = kMebibyte;
  options.max_write_buffer_number = 4;
  options.max_successive_merges = 32;
  options.level_compaction_dynamic_level_bytes = true;
  options.max_bytes_for_level_base = 16 * kMebibyte;
  options.max_manifest_file_size = kMebibyte / 4;
  options.allow_fallocate = false;
  options.max_bgerror_resume_count = 0;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.skip_stats_update_on_db_open = true;
  return options;
}

void RequireRead(const rocksdb::Status& status, const std::string& folder) {
  if (status.ok()) return;
  if (status.IsIOError() && !status.IsPathNotFound()) {
    throw Error("cannot read {}: {}", folder, status.ToString());
  }
  throw CorruptionError("{} is damaged ({}): restore the index from a backup", folder,
                        status.ToString());
}

void RequireWritten(const rocksdb::Status& status, const GuardedFiles& files,
                    const std::string& path) {
  const rocksdb::Status failure = files.failure();
  const rocksdb::Status& cause = failure.ok() ? status : failure;
  if (cause.IsIOError()) {
    // RocksDB's message is what it was doing, the file, and the system's words for the cause.
    const std::string message = cause.ToString();
    throw Error("cannot write {}:{}", path, message.substr(message.rfind(':') + 1));
  }
  RequireRead(cause, path);
}

// Changes whenever the set of tables does.
std::string ManifestStamp(const std::string& folder) {
  const std::optional<File> current = File::OpenIfPresent(folder + "/CURRENT");
  std::string name = current ? current->ReadAll() : "";
  const auto manifest = File::OpenIfPresent(folder + "/" + name.substr(0, name.find('\n')));
  return name + (manifest ? std::to_string(manifest->Size()) : "");
}

// Each open starts a log, and only a flush removes the older ones. Writers that commit nothing,
// such as backups, would pile them up.
void RemoveEmptyLogs(const std::string& folder) {
  for (const std::string& name : ListFolder(folder)) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (name.ends_with(".log") && is_empty(path, ignored)) remove(path, ignored);
  }
}

}  // namespace

TableWriter::TableWriter(const std::string& path)
    : path_(path), files_(std::make_unique<GuardedFiles>()) {
  rocksdb::EnvOptions options;
  // The disk then works while the table is made, and the last sync has little to wait for.
  options.bytes_per_sync = 2 << 20;
  writer_ = std::make_unique<rocksdb::SstFileWriter>(options, StoreOptions(*files_), nullptr,
                                                     /*invalidate_page_cache=*/false);
  RequireWritten(writer_->Open(path), *files_, path_);
}

TableWriter::~TableWriter() = default;

void TableWriter::Add(Action action, std::string_view key, std::string_view value) {
  const rocksdb::Status status = action == Action::kPut     ? writer_->Put(key, value)
                                 : action == Action::kMerge ? writer_->Merge(key, value)
                                                            : writer_->Delete(key);
  if (!status.ok()) RequireWritten(status, *files_, path_);
}

uint64_t TableWriter::size() const { return writer_->FileSize(); }

std::string TableWriter::Finish() {
  rocksdb::ExternalSstFileInfo info;
  RequireWritten(writer_->Finish(&info), *files_, path_);
  return info.file_checksum;
}

Database::Database(std::string folder, Mode mode)
    : folder_(std::move(folder)), mode_(mode), files_(std::make_unique<GuardedFiles>()) {
  if (mode == Mode::kRead) {
    OpenToRead();
    return;
  }
  RemoveEmptyLogs(folder_);
  rocksdb::Options options = StoreOptions(*files_);
  options.create_if_missing = mode == Mode::kCreate;
  rocksdb::DB* db = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(options, folder_, &db);
  db_.reset(db);
  RequireWritten(status, *files_, folder_);
}

// Beside a writer that changes the set of tables, an open may fail, or succeed with data missing.
void Database::OpenToRead() {
  files_->Close();
  const rocksdb::Options options = StoreOptions(*files_);
  for (int failures = 0;;) {
    opened_manifest_ = ManifestStamp(folder_);
    rocksdb::DB* db = nullptr;
    const rocksdb::Status status = rocksdb::DB::OpenForReadOnly(options, folder_, &db);
    db_.reset(db);
    if (ManifestStamp(folder_) != opened_manifest_) continue;
    if (status.ok()) return;
    if (++failures == 3) RequireRead(status, folder_);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

Database::~Database() = default;

void Database::Write(std::span<const Operation> operations) {
  rocksdb::WriteBatch batch;
  for (const auto& [action, key, value] : operations) {
    RequireRead(action == Action::kPut     ? batch.Put(key, value)
                : action == Action::kMerge ? batch.Merge(key, value)
                                           : batch.Delete(key),
                folder_);
  }
  RequireWritten(db_->Write({}, &batch), *files_, folder_);
}

void Database::SyncLog() { RequireWritten(db_->SyncWAL(), *files_, folder_); }

void Database::Ingest(std::span<const TableFile> tables) {
  Flush();
  rocksdb::IngestExternalFileArg files{.column_family = db_->DefaultColumnFamily()};
  for (const TableFile& table : tables) {
    files.external_files.push_back(table.path);
    files.files_checksums.push_back(table.checksum);
    files.files_checksum_func_names.emplace_back(rocksdb::kStandardDbFileChecksumFuncName);
  }
  files.options.move_files = true;
  files.options.write_global_seqno = false;
  // The checksums are of what was meant to be written, so `check` still finds what was not.
  files.options.verify_file_checksum = false;
  try {
    RequireWritten(db_->IngestExternalFiles({files}), *files_, folder_);
  } catch (const Error& error) {
    // What failed may be the sync of a manifest that already names the tables.
    throw Error("{}; the change may or may not be stored", error.what());
  }
}

void Database::Flush() { RequireWritten(db_->Flush({}), *files_, folder_); }

void Database::AwaitCompactions() {
  const auto count = [&](const std::string& property) {
    uint64_t value = 0;
    db_->GetIntProperty(property, &value);
    return value;
  };
  using Properties = rocksdb::DB::Properties;
  while (count(Properties::kCompactionPending) + count(Properties::kNumRunningCompactions) > 0 &&
         count(Properties::kBackgroundErrors) == 0 && files_->failure().ok()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void Database::CompactAll() {
  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForce;
  RequireWritten(db_->CompactRange(options, nullptr, nullptr), *files_, folder_);
}

void Database::Retire() {
  rocksdb::CancelAllBackgroundWork(db_.get(), /*wait=*/true);
  files_->Close();
}

std::vector<LiveFile> Database::OpenLiveFiles() {
  Flush();
  RequireRead(db_->DisableFileDeletions(), folder_);
#if ROCKSDB_MAJOR >= 9
  const auto resume = [](rocksdb::DB* db) { db->EnableFileDeletions(); };
#else
  const auto resume = [](rocksdb::DB* db) { db->EnableFileDeletions(/*force=*/false); };
#endif
  const std::unique_ptr<rocksdb::DB, decltype(resume)> paused(db_.get(), resume);
  std::vector<std::string> names;
  uint64_t manifest_size = 0;
  RequireWritten(db_->GetLiveFiles(names, &manifest_size, /*flush_memtable=*/false), *files_,
                 folder_);
  std::sort(names.begin(), names.end());
  std::vector<LiveFile> live;
  for (const std::string& name : names) {
    const bool is_table = name.ends_with(".sst");
    if (!is_table && !name.starts_with("/MANIFEST")) continue;
    File file(folder_ + name, O_RDONLY);
    const uint64_t size = is_table ? file.Size() : manifest_size;
    live.push_back({name.substr(1), std::move(file), size});
  }
  return live;
}

bool Database::VerifyFiles() const {
  const rocksdb::Status status = db_->VerifyFileChecksums({});
  if (status.IsIOError() && ManifestStamp(folder_) != opened_manifest_) return false;
  RequireRead(status, folder_);
  return true;
}

DatabaseSnapshot::DatabaseSnapshot(std::shared_ptr<Database> database)
    : database_(std::move(database)) {
  if (database_ && database_->mode_ != Database::Mode::kRead) {
    snapshot_ = database_->db_->GetSnapshot();
  }
}

DatabaseSnapshot::~DatabaseSnapshot() {
  if (snapshot_ != nullptr) database_->db_->ReleaseSnapshot(snapshot_);
}

bool DatabaseSnapshot::Get(std::string_view key, std::string& value) const {
  value.clear();
  if (!database_) return false;
  rocksdb::ReadOptions options;
  options.snapshot = snapshot_;
  const rocksdb::Status status = database_->db_->Get(options, key, &value);
  if (status.IsNotFound()) return false;
  RequireRead(status, database_->folder_);
  return true;
}

void DatabaseSnapshot::Scan(std::string_view first, std::string_view end,
                            const Visitor& visit) const {
  if (!database_) return;
  const rocksdb::Slice bound = end;
  rocksdb::ReadOptions options;
  options.snapshot = snapshot_;
  options.iterate_upper_bound = &bound;
  options.fill_cache = false;
  const std::unique_ptr<rocksdb::Iterator> cursor(database_->db_->NewIterator(options));
  for (cursor->Seek(first); cursor->Valid(); cursor->Next()) {
    visit(cursor->key().ToStringView(), cursor->value().ToStringView());
  }
  RequireRead(cursor->status(), database_->folder_);
}

void DatabaseSnapshot::Scan(Area area, const Visitor& visit) const {
  Scan(Key(area), std::string(1, static_cast<char>(static_cast<char>(area) + 1)), visit);
}

}  // namespace rankfold
