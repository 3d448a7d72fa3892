#include "storage/formats/record_columns.h"

#include <absl/strings/numbers.h>

#include <algorithm>

namespace rankfold {
namespace {

bool ParseAvailable(std::string_view cell) {
  bool available = false;
  if (absl::SimpleAtob(std::string(cell), &available)) return available;
  if (const std::optional<double> stock = ParseNumber(cell, kDecimalPoint)) return *stock > 0;
  if (SameName(cell, "in stock") || SameName(cell, "available")) return true;
  if (SameName(cell, "out of stock") || SameName(cell, "unavailable")) return false;
  throw InputError("available is {}, where true or false belongs", Excerpt(cell));
}

bool IsList(JsonType type) { return type == JsonType::kStrings || type == JsonType::kList; }

// A JSON array is taken as paragraphs.
std::string ReadText(const Table& table, size_t column) {
  if (!IsList(table.type(column))) return std::string(table.Cell(column));
  std::string text;
  for (const std::string& paragraph : ListElements(table.RawCell(column))) {
    text.append(text.empty() ? "" : "\n").append(paragraph);
  }
  return text;
}

}  // namespace

std::string_view Unquote(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const bool quoted = text.size() >= 2 && (text[0] == '"' || text[0] == '\'') &&
                      text.find(text[0], 1) == text.size() - 1;
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::vector<std::string> SplitTags(std::string_view text) {
  std::vector<std::string> tags;
  if (text == "(no genres listed)" || text == "\\N") return tags;
  char separator = ',';
  if (text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
  } else if (text.find('|') != std::string_view::npos) {
    separator = '|';
  } else if (text.find(';') != std::string_view::npos) {
    separator = ';';
  }
  while (!text.empty() && tags.size() <= kMaxTags) {
    const size_t start = std::min(text.find_first_not_of(' '), text.size() - 1);
    const bool quoted = text[start] == '"' || text[start] == '\'';
    const size_t close = quoted ? text.find(text[start], start + 1) : std::string_view::npos;
    const size_t end =
        std::min(text.find(separator, close == std::string_view::npos ? 0 : close), text.size());
    const std::string_view tag = Unquote(text.substr(0, end));
    if (!tag.empty()) tags.emplace_back(tag);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return tags;
}

Record RecordColumns::Read(const Table& table) const {
  const auto given = [&](Column column) { return table.type(*column) != JsonType::kNull; };
  Record record;
  if (id) record.id = table.Cell(*id);
  if (title && given(title)) record.title = ReadText(table, *title);
  if (text && given(text)) record.text = ReadText(table, *text);
  if (tags && given(tags)) {
    record.tags = IsList(table.type(*tags)) ? ListElements(table.RawCell(*tags))
                                            : SplitTags(table.Cell(*tags));
    std::erase(*record.tags, "");
  }
  if (available && given(available)) record.available = ParseAvailable(table.Cell(*available));
  return record;
}

}  // namespace rankfold
