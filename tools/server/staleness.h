// How far an index has moved on from its model, and whether that calls for a new one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "storage/store_view.h"
#include "tools/server/message.h"

namespace rankfold {

// Whether there is anything to fit a model to.
inline bool HasRows(const StoreView& view) { return view.state().next_number[0] > 0; }

class Staleness {
 public:
  // A model is stale after `limit` changes. Without one: once a tenth of the rows or of the columns
  // have changed, or there have been 100,000 changes or commits.
  explicit Staleness(std::optional<int64_t> limit) : limit_(limit) {}

  // Returns whether the view has another model than the last one had.
  bool Update(const StoreView& view);

  // Rows and columns touched since the model was built, as `info` counts them.
  uint64_t changes() const { return since_build_.counts[0] + since_build_.counts[1]; }
  // Whether the model is stale or missing, and writes have paused or gone on for long.
  bool IsDue() const;

 private:
  // The rows and the columns that were touched after some revision.
  struct Tally {
    uint64_t start = 0;
    uint64_t end = start;  // counted up to
    std::array<NumberSet, 2> touched;
    std::array<uint64_t, 2> counts{};

    void Update(const StoreView& view);
  };

  bool IsStale(const StoreView& view) const;

  std::optional<int64_t> limit_;
  ModelRecord model_;
  uint64_t revision_ = 0;  // of the last view
  Tally since_build_;
  // What had changed before a rollback brought the model back must not undo it.
  std::optional<Tally> since_rollback_;
  Clock::time_point last_write_;
  std::optional<Clock::time_point> stale_since_;
};

}  // namespace rankfold
