// The file system as RocksDB sees it. Only database.cc includes this.
//
// The lease stands in for RocksDB's own lock, so that a database can stay open for its readers
// after another process has taken over; from then on it may not touch the folder. And RocksDB, as
// Debian builds it, aborts if a file is used after a failed write. So it is never told of one: the
// first failure is kept for us to report, and what RocksDB writes after that is dropped, which
// leaves the files as a crash at that moment would.
#pragma once

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>
#include <sys/stat.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "storage/file.h"

namespace rankfold {

class GuardedFiles {
 public:
  rocksdb::Env* env() const { return env_.get(); }
  void Close() { guard_->closed = true; }
  // The first write, sync or rename that failed.
  rocksdb::Status failure() const {
    const std::lock_guard lock(guard_->mutex);
    return guard_->failure;
  }

 private:
  using Status = rocksdb::IOStatus;
  using Options = const rocksdb::IOOptions&;
  using Debug = rocksdb::IODebugContext*;

  struct Guard {
    std::atomic<bool> closed = false;
    std::mutex mutex;
    Status failure;

    Status Run(const auto& change) {
      if (closed) return Status::IOError("the store is closed to writes");
      Status status = change();
      if (!status.ok()) {
        const std::lock_guard lock(mutex);
        if (!closed.exchange(true)) failure = status;
      }
      return status;
    }
    Status Hide(const auto& change) {
      Run(change).PermitUncheckedError();
      return Status::OK();
    }
  };

  class Output : public rocksdb::FSWritableFileOwnerWrapper {
   public:
    Output(std::unique_ptr<rocksdb::FSWritableFile> file, Guard& guard)
        : FSWritableFileOwnerWrapper(std::move(file)), guard_(guard) {}

    Status Append(const rocksdb::Slice& data, Options options, Debug debug) override {
      return guard_.Hide([&] { return target()->Append(data, options, debug); });
    }
    Status Append(const rocksdb::Slice& data, Options options,
                  const rocksdb::DataVerificationInfo& /*info*/, Debug debug) override {
      return Append(data, options, debug);
    }
    Status Sync(Options options, Debug debug) override {
      return guard_.Hide([&] { return target()->Sync(options, debug); });
    }
    Status RangeSync(uint64_t offset, uint64_t size, Options options, Debug debug) override {
      return guard_.Hide([&] { return target()->RangeSync(offset, size, options, debug); });
    }
    Status Fsync(Options options, Debug debug) override { return Sync(options, debug); }
    Status Close(Options options, Debug debug) override {
      return guard_.Hide([&] { return target()->Close(options, debug); });
    }

   private:
    Guard& guard_;
  };

  class System : public rocksdb::FileSystemWrapper {
   public:
    explicit System(std::shared_ptr<Guard> guard)
        : FileSystemWrapper(rocksdb::FileSystem::Default()), guard_(std::move(guard)) {}

    const char* Name() const override { return "rankfold"; }
    Status NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, Debug debug) override {
      Status status =
          guard_->Run([&] { return target()->NewWritableFile(path, options, file, debug); });
      if (status.ok()) {
        chmod(path.c_str(), 0600);
        InheritOwner(path);
        *file = std::make_unique<Output>(std::move(*file), *guard_);
      }
      return status;
    }
    Status RenameFile(const std::string& from, const std::string& to, Options options,
                      Debug debug) override {
      return guard_->Run([&] { return target()->RenameFile(from, to, options, debug); });
    }
    Status DeleteFile(const std::string& path, Options options, Debug debug) override {
      return guard_->closed ? Status::OK() : target()->DeleteFile(path, options, debug);
    }
    Status LockFile(const std::string& /*path*/, Options /*options*/, rocksdb::FileLock** lock,
                    Debug /*debug*/) override {
      *lock = nullptr;
      return Status::OK();
    }

   private:
    std::shared_ptr<Guard> guard_;
  };

  std::shared_ptr<Guard> guard_ = std::make_shared<Guard>();
  std::unique_ptr<rocksdb::Env> env_ = rocksdb::NewCompositeEnv(std::make_shared<System>(guard_));
};

}  // namespace rankfold
