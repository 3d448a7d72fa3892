// The store as it stood at one revision.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "engine/base/kind.h"
#include "engine/model/dataset.h"

namespace rankfold {

struct Entry {
  Number column = 0;
  double value = 0;
  Time time = kNoTime;
};

// What some commits touched. Each list rises, without repeats.
struct Touched {
  std::vector<Number> rows;     // whose entries or label changed, or that were made or deleted
  std::vector<Number> columns;  // whose label changed, or that were made or deleted
};

// Immutable, and safe to share between threads.
class StoreView {
 public:
  uint64_t revision() const;

  std::optional<Number> Find(Axis axis, std::string_view id) const;
  // Nothing if the number was deleted.
  std::optional<Label> ReadLabel(Axis axis, Number number) const;
  // The row as Dataset::matrix would hold it, in the order of column numbers, except that it may
  // still name columns deleted after the oldest kept model. Empty if the row was deleted.
  std::vector<Entry> ReadRow(Number row) const;
  // A document's text, or an item's description.
  std::string ReadText(Axis axis, Number number) const;

  // Complete for any revision from that of the oldest kept model on.
  Touched TouchedSince(uint64_t revision) const;

  Dataset Load(const Context& context) const;
};

}  // namespace rankfold
