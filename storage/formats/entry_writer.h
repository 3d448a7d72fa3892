// Gathers entries into batches, and runs a reader on a thread of its own beside the batches' user.
#pragma once

#include <functional>
#include <string_view>

#include "storage/formats/batch.h"
#include "storage/formats/entries.h"
#include "storage/formats/source.h"

namespace rankfold {

// It may swap the batch for another.
using BatchHandler = std::function<void(EntryBatch&)>;

class EntryWriter {
 public:
  EntryWriter(FileSummary& summary, BatchHandler hand_over)
      : summary_(summary), hand_over_(std::move(hand_over)) {}

  // The ids and the value must be valid. `padded` is as for Strings::Add.
  void Add(std::string_view row, std::string_view column, double value, Time time = kNoTime,
           bool padded = false) {
    if (time != kNoTime) {
      if (batch_.times.size() < batch_.size()) batch_.times.resize(batch_.size(), kNoTime);
      batch_.times.push_back(time);
    }
    batch_.rows.Add(row, padded);
    batch_.columns.Add(column, padded);
    batch_.values.push_back(value);
    ++summary_.rows;
    if (batch_.size() == kBatchSize) Flush();
  }
  void AddItem(Record item);
  void Declare(Axis axis, std::string_view id);

  // For a matrix whose rows and columns are named 1, 2, ...: declares the first `count` of an axis.
  void DeclareNumbered(Axis axis, size_t count);
  // Declares what it needs to. Positions count from 1.
  void AddNumbered(size_t row, size_t column, double value);

  void Flush();

 private:
  static constexpr size_t kBatchSize = 8192;

  FileSummary& summary_;
  BatchHandler hand_over_;
  EntryBatch batch_;
  std::array<size_t, 2> numbered_ = {};
};

// Runs `produce`, on another thread if the context allows two. The sink and the context's callbacks
// are called on this one.
void PipeBatches(const Context& context, const EntrySink& sink,
                 const std::function<void(const Context&, const BatchHandler&)>& produce);

// The same for a reader of the file at `path`.
FileSummary StreamEntries(const std::string& path, const TableOptions& options,
                          const Context& context, const EntrySink& sink,
                          const std::function<void(Source&, EntryWriter&)>& read);

}  // namespace rankfold
