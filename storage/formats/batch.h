// What every source of data becomes on its way into an index: files and HTTP bodies alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/base/kind.h"
#include "engine/base/strings.h"

namespace rankfold {

// An item or a document. What is not given is left as it is stored.
struct Record {
  std::string id;
  std::optional<std::string> title;
  std::optional<std::string> text;
  std::optional<std::vector<std::string>> tags;
  std::optional<bool> available;
};

// Ratings, events or matrix entries, by column.
struct EntryBatch {
  Strings rows;
  Strings columns;
  std::vector<double> values;  // one for each entry; 1 where an event gave none
  std::vector<Time> times;     // empty, or one for each entry and kNoTime where it gave none
  // Ids that exist whether or not they have entries, as a matrix's do. They are numbered first.
  Strings declared_rows;
  Strings declared_columns;
  // The catalogue lines of an exported index.
  std::vector<Record> items;

  size_t size() const { return values.size(); }
};

// Each throws InputError unless ids are non-empty, text is UTF-8 within the limits of limits.h, and
// values are finite. What a reader of this folder returns has passed already.
void Validate(const Record& record);
void Validate(const EntryBatch& batch);
[[noreturn]] void RefuseUnequalColumns();

}  // namespace rankfold
