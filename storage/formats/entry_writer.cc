#include "storage/formats/entry_writer.h"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace rankfold {
namespace {

std::string_view View(const fmt::format_int& number) { return {number.data(), number.size()}; }

// Carries batches, notices and progress from the reading thread to the calling one.
class Handover {
 public:
  Context ReaderContext(int threads) {
    return {.threads = threads,
            .on_progress = [this](std::string_view, double fraction) { fraction_ = fraction; },
            .on_notice =
                [this](const std::string& message) {
                  const std::lock_guard lock(mutex_);
                  notices_.push_back(message);
                },
            .is_cancelled = [this] { return stopped_.load(); }};
  }

  void Give(EntryBatch& batch) {
    std::unique_lock lock(mutex_);
    // Waiting for half the slots wakes this thread seldom.
    if (given_ - taken_ == kSlots) {
      changed_.wait(lock, [&] { return stopped_ || given_ - taken_ <= kSlots / 2; });
    }
    if (stopped_) throw Cancelled("interrupted");
    std::swap(batch, slots_[given_++ % kSlots]);
    changed_.notify_one();
  }

  void Finish(std::exception_ptr failure) {
    const std::lock_guard lock(mutex_);
    failure_ = std::move(failure);
    finished_ = true;
    changed_.notify_one();
  }

  void Stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_one();
  }

  void Deliver(const Context& context, const EntrySink& sink) {
    for (bool done = false; !done;) {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, std::chrono::milliseconds(100),
                        [&] { return finished_ || taken_ < given_; });
      const bool ready = taken_ < given_;
      done = finished_ && !ready;
      const std::vector<std::string> notices = std::exchange(notices_, {});
      lock.unlock();
      for (const std::string& notice : notices) context.Notice(notice);
      context.Progress("reading", fraction_);
      if (!ready) continue;
      sink(slots_[taken_ % kSlots]);
      lock.lock();
      if (given_ - ++taken_ <= kSlots / 2) changed_.notify_one();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr size_t kSlots = 32;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<EntryBatch, kSlots> slots_;
  size_t given_ = 0;
  size_t taken_ = 0;
  std::vector<std::string> notices_;
  bool finished_ = false;
  std::exception_ptr failure_;
  std::atomic<bool> stopped_ = false;
  std::atomic<double> fraction_ = 0;
};

}  // namespace

void EntryWriter::AddItem(Record item) {
  constexpr size_t kItemsInBatch = 64;
  batch_.items.push_back(std::move(item));
  if (batch_.items.size() == kItemsInBatch) Flush();
}

void EntryWriter::Declare(Axis axis, std::string_view id) {
  CheckIdLength(id, axis == Axis::kRows ? "name of a row" : "name of a column");
  Strings& ids = axis == Axis::kRows ? batch_.declared_rows : batch_.declared_columns;
  ids.Add(id);
  if (ids.size() == kBatchSize) Flush();
}

void EntryWriter::DeclareNumbered(Axis axis, size_t count) {
  size_t& declared = numbered_[static_cast<size_t>(axis)];
  while (declared < count) Declare(axis, View(fmt::format_int(++declared)));
}

void EntryWriter::AddNumbered(size_t row, size_t column, double value) {
  DeclareNumbered(Axis::kRows, row);
  DeclareNumbered(Axis::kColumns, column);
  Add(View(fmt::format_int(row)), View(fmt::format_int(column)), value);
}

void EntryWriter::Flush() {
  if (!batch_.times.empty()) {
    batch_.times.resize(batch_.size(), kNoTime);
    summary_.has_times = true;
  }
  hand_over_(batch_);
  for (Strings* ids :
       {&batch_.rows, &batch_.columns, &batch_.declared_rows, &batch_.declared_columns}) {
    ids->Clear();
  }
  batch_.values.clear();
  batch_.times.clear();
  batch_.items.clear();
}

void PipeBatches(const Context& context, const EntrySink& sink,
                 const std::function<void(const Context&, const BatchHandler&)>& produce) {
  if (context.threads == 1) {
    return produce(context, [&](const EntryBatch& batch) {
      context.CheckCancelled();
      try {
        sink(batch);
      } catch (const InputError& error) {
        throw FileError("{}", error.what());  // Skipping a row would lose the batch.
      }
    });
  }
  Handover handover;
  const std::jthread reader([&] {
    try {
      produce(handover.ReaderContext(context.threads),
              [&](EntryBatch& batch) { handover.Give(batch); });
      handover.Finish(nullptr);
    } catch (...) {
      handover.Finish(std::current_exception());
    }
  });
  try {
    handover.Deliver(context, sink);
  } catch (...) {
    handover.Stop();
    throw;
  }
}

FileSummary StreamEntries(const std::string& path, const TableOptions& options,
                          const Context& context, const EntrySink& sink,
                          const std::function<void(Source&, EntryWriter&)>& read) {
  FileSummary summary;
  PipeBatches(context, sink, [&](const Context& within, const BatchHandler& hand_over) {
    summary = ReadSource(path, options, within, [&](Source& source) {
      EntryWriter writer(source.summary(), hand_over);
      read(source, writer);
      writer.Flush();
    });
  });
  return summary;
}

}  // namespace rankfold
