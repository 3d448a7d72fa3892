// Makes an item or a document of a table's row.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/formats/batch.h"
#include "storage/formats/table.h"

namespace rankfold {

struct RecordColumns {
  Column id;
  Column title;
  Column text;
  Column tags;
  Column available;

  // Not yet validated. An empty cell or a JSON null gives nothing.
  Record Read(const Table& table) const;
};

// Reads a|b, a;b, "a, b" and ['a', 'b'].
std::vector<std::string> SplitTags(std::string_view text);

// Without the blanks and line ends around it, and then without a pair of quotes.
std::string_view Unquote(std::string_view text);

}  // namespace rankfold
