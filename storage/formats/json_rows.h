// JSON Lines, or a JSON array of objects, as the rows of a table. Each key is a column.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/formats/json_objects.h"
#include "storage/formats/layout.h"
#include "storage/formats/source.h"

namespace rankfold {

bool StartsLikeJson(std::string_view text);

class JsonRows {
 public:
  using KeyTest = std::function<bool(std::string_view key)>;

  // Consumes no row.
  explicit JsonRows(Source& source);

  // The keys of the first rows as a header, and those rows.
  Layout ReadSample();
  // A further column, for any key that the first rows lack and `test` accepts.
  size_t Reserve(KeyTest test);

  // Sets the cells of the row's keys, and empties the others.
  bool Next(std::vector<std::string_view>& cells);
  JsonType type(size_t column) const { return types_[column]; }

 private:
  static constexpr size_t kUnused = -1;

  bool TakeObject(std::string_view& text, std::string_view& object) const;
  size_t ColumnOf(std::string_view key);

  Source& source_;
  bool in_array_ = false;
  bool by_lines_ = true;
  JsonParser parser_;
  absl::flat_hash_map<std::string, size_t> columns_;
  std::vector<std::pair<size_t, KeyTest>> reserved_;
  std::vector<JsonType> types_;
  std::vector<size_t> filled_;
};

}  // namespace rankfold
