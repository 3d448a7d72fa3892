#include "storage/writer.h"

#include <fcntl.h>

#include <atomic>

#include "engine/base/error.h"
#include "storage/layout.h"

namespace rankfold {
namespace {

// How often the holder looks for a process that waits.
constexpr std::chrono::milliseconds kKeeperInterval(10);
// After this long without a commit, the log is emptied for the sake of readers.
constexpr std::chrono::milliseconds kQuietTime(1000);

}  // namespace

struct Writer::Lease {
  File lock;
  File queue;
  File revision_file;
  std::shared_ptr<Database> database;
  std::optional<std::chrono::steady_clock::time_point> unflushed_write;
  std::optional<uint64_t> copied_revision;  // if the lease began on a backup
  std::atomic<bool> failed = false;

  std::mutex head_mutex;  // with Writer::mutex_ to set `head`; either one to read it
  std::shared_ptr<const StoreView> head;

  std::mutex sync_mutex;
  uint64_t synced_revision = 0;

  // After an error the state of the files is known only to a new open, so the lease is spent.
  void Try(const auto& change) {
    try {
      change();
    } catch (...) {
      failed = true;
      throw;
    }
  }

  void Advance(const std::string& root) {
    auto view =
        std::make_shared<StoreView>(std::make_unique<DatabaseSnapshot>(database), root, head.get());
    // Tables that are ingested beside a RocksDB snapshot get rewritten. An empty view needs none.
    if (view->revision() == 0) view = std::make_shared<StoreView>();
    const std::lock_guard guard(head_mutex);
    head = std::move(view);
  }
};

Writer::Writer(Settings settings) : settings_(std::move(settings)) {}

Writer::~Writer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    Release(/*finish_compactions=*/true);
  }
  wake_.notify_all();
  if (keeper_.joinable()) keeper_.join();
}

void Writer::Write(const Context& context,
                   const std::function<void(const StoreView&, Commit&)>& fill) {
  std::unique_lock lock = Acquire(context);
  const std::shared_ptr<Lease> lease = lease_;
  Commit commit(lease->head->state(), TemporaryFolder(settings_.root));
  fill(*lease->head, commit);
  if (commit.Seal(/*forks=*/lease->copied_revision == lease->head->revision())) {
    context.CheckCancelled();
    lease->Try([&] {
      commit.Land(*lease->database);
      lease->Advance(settings_.root);
    });
    lease->unflushed_write = std::chrono::steady_clock::now();
  }
  lock.unlock();
  // Even with nothing to land: the caller may rely on an earlier commit that it has just seen.
  Sync(*lease, commit.state().revision);
}

void Writer::Pause(const Context& context,
                   const std::function<void(const StoreView&, Database&)>& visit) {
  const std::unique_lock lock = Acquire(context);
  Sync(*lease_, lease_->head->revision());
  lease_->Try([&] { visit(*lease_->head, *lease_->database); });
}

void Writer::Rewrite(const Context& context) {
  Pause(context, [&](const StoreView& /*view*/, Database& database) {
    // Views keep what they can see from being compacted away, so leave them the old database.
    database.Flush();
    database.Retire();
    Database(StoreFolder(settings_.root), Database::Mode::kWrite).CompactAll();
    // The manifest names the first and last key of every table it ever knew. An open starts anew.
    OpenDatabase(*lease_);
  });
}

std::unique_lock<std::mutex> Writer::Acquire(const Context& context) {
  Wait wait("another process is writing to " + settings_.path, settings_.patience, context);
  std::unique_lock lock(mutex_);
  if (lease_ && (lease_->failed || !lease_->lock.IsStillNamed())) {
    Release(/*finish_compactions=*/false);
  }
  if (lease_) return lock;

  const std::string& root = settings_.root;
  const std::shared_ptr<Lease> lease(
      new Lease{TakeLease(root, wait), OpenLeaseQueue(root), File(RevisionPath(root), O_WRONLY)});
  const RevisionStamp stamp = RevisionWatch(root).Read();
  if (stamp.index_id != settings_.index_id) {
    throw StateError("{} was replaced by another index: open it again", settings_.path);
  }
  MakeFolder(TemporaryFolder(root));
  ClearFolder(TemporaryFolder(root));
  lease->synced_revision = stamp.revision;
  OpenDatabase(*lease);
  RequireRevision(root, lease->head->revision(), lease->synced_revision);
  if (stamp.is_backup) lease->copied_revision = lease->head->revision();
  // The last writer may have died between its commit and the revision file.
  Sync(*lease, lease->head->revision());
  lease_ = lease;
  if (!keeper_.joinable()) keeper_ = std::thread([this] { Keep(); });
  wake_.notify_all();
  return lock;
}

void Writer::OpenDatabase(Lease& lease) const {
  lease.database = std::make_shared<Database>(StoreFolder(settings_.root), Database::Mode::kWrite);
  lease.Advance(settings_.root);
}

void Writer::Sync(Lease& lease, uint64_t revision) const {
  const std::lock_guard lock(lease.sync_mutex);
  if (lease.synced_revision >= revision) return;
  if (lease.failed)
    throw Error("cannot sync {}: an earlier write failed, so this one may or may not be stored",
                settings_.path);
  std::unique_lock head_lock(lease.head_mutex);
  const std::shared_ptr<const StoreView> head = lease.head;
  head_lock.unlock();
  const char* outcome = "may or may not be stored";
  try {
    lease.database->SyncLog();
    outcome = "is stored, but a running daemon may not see it yet";
    settings_.on_durable(head);
    WriteRevision(lease.revision_file, {settings_.index_id, head->revision()});
  } catch (const Error& error) {
    lease.failed = true;
    throw Error("{}; the change {}", error.what(), outcome);
  }
  lease.synced_revision = head->revision();
}

void Writer::Release(bool finish_compactions) noexcept {
  const std::shared_ptr<Lease> lease = std::exchange(lease_, nullptr);
  if (!lease) return;
  try {
    Sync(*lease, lease->head->revision());
    // The folder may by now be another index.
    if (!lease->failed && lease->lock.IsStillNamed()) {
      lease->database->Flush();
      lease->revision_file.Sync();
      if (finish_compactions) lease->database->AwaitCompactions();
    }
  } catch (const std::exception&) {
    // All that was acknowledged is in the log, and the next writer meets the fault if it lasts.
    lease->failed = true;
  }
  const std::lock_guard lock(lease->sync_mutex);
  lease->database->Retire();
  lease->lock.Unlock();
}

void Writer::Keep() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (!lease_) {
      wake_.wait(lock);
      continue;
    }
    try {
      const bool wanted = !lease_->queue.TryLock();
      lease_->queue.Unlock();
      const auto written = lease_->unflushed_write;
      if (wanted || lease_->failed || !lease_->lock.IsStillNamed()) {
        Release(/*finish_compactions=*/false);
      } else if (written && std::chrono::steady_clock::now() - *written > kQuietTime) {
        lease_->unflushed_write.reset();
        lease_->database->Flush();
      }
    } catch (const std::exception&) {
      lease_->failed = true;
    }
    wake_.wait_for(lock, kKeeperInterval);
  }
}

}  // namespace rankfold
