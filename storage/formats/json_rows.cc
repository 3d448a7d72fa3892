#include "storage/formats/json_rows.h"

#include <algorithm>

namespace rankfold {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

void SkipAny(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

// Where the object that `text` starts with ends; npos if not in `text`.
size_t FindObjectEnd(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && text[i] == '{') {
      ++depth;
    } else if (!in_string && text[i] == '}' && --depth == 0) {
      return i + 1;
    }
  }
  return std::string_view::npos;
}

}  // namespace

bool StartsLikeJson(std::string_view text) {
  SkipAny(text, kJsonSpace);
  // JSON under a comment or code fence would pass for a table split at its commas.
  if (text.starts_with("//") || text.starts_with("```") || text.starts_with("# ")) TakeLine(text);
  const bool array = text.starts_with('[');
  if (!array && !text.starts_with('{')) return false;
  text.remove_prefix(1);
  SkipAny(text, kJsonSpace);
  // A GUID in braces may start a CSV row.
  return !text.empty() &&
         std::string_view(array ? "{[]" : "\"'}").find(text[0]) != std::string_view::npos;
}

JsonRows::JsonRows(Source& source) : source_(source) {
  std::string_view start = source.Sample();
  SkipAny(start, kJsonSpace);
  in_array_ = start.starts_with('[');
  std::string_view rest_of_line = TakeLine(start).substr(1);
  by_lines_ = !in_array_ && !TakeWord(rest_of_line).empty();
}

// False if no whole object is left in `text`, which then starts with the next, if with anything.
bool JsonRows::TakeObject(std::string_view& text, std::string_view& object) const {
  SkipAny(text, by_lines_ ? kJsonSpace : " \t\r\n,[]");
  if (text.empty()) return false;
  if (by_lines_ || text[0] != '{') {
    std::string_view rest = text;
    object = TakeLine(rest);
  } else if (const size_t end = FindObjectEnd(text); end != std::string_view::npos) {
    object = text.substr(0, end);
  } else if (source_.ended()) {
    object = text;
  } else {
    return false;
  }
  text.remove_prefix(object.size());
  return true;
}

Layout JsonRows::ReadSample() {
  constexpr size_t kSampleRows = 500;
  Layout layout = {.first_line = source_.next_line()};
  std::string_view text = source_.window();
  std::string_view object;
  for (size_t tried = 0; tried < kSampleRows && TakeObject(text, object); ++tried) {
    try {
      const std::span<const JsonMember> members = parser_.ParseObject(object);
      SampleRow& row = layout.sample.emplace_back();
      for (const JsonMember& member : members) {
        if (columns_.size() == kMaxJsonKeys) break;
        const auto [found, added] = columns_.emplace(member.key, layout.header.size());
        if (added) layout.header.emplace_back(member.key);
        row.resize(layout.header.size());
        row[found->second] = member.text;
      }
    } catch (const InputError& error) {
      // Its keys may be those that are looked for, so say now what is wrong with it.
      if (source_.options().skip_bad_rows) continue;
      const std::string_view above(source_.window().data(), object.data());
      source_.Blame(layout.first_line + CountLineEnds(above));
      throw RowError("{}", error.what());
    }
  }
  if (layout.sample.empty() && source_.Grow()) return ReadSample();
  layout.width = layout.header.size();
  types_.resize(layout.width);
  return layout;
}

size_t JsonRows::Reserve(KeyTest test) {
  reserved_.emplace_back(types_.size(), std::move(test));
  types_.emplace_back();
  return reserved_.back().first;
}

size_t JsonRows::ColumnOf(std::string_view key) {
  const auto found = columns_.find(absl::string_view(key.data(), key.size()));
  if (found != columns_.end()) return found->second;
  if (columns_.size() == kMaxJsonKeys) {
    throw FileError("the file has more different keys than the limit of {}", kMaxJsonKeys);
  }
  const auto taker = std::find_if(reserved_.begin(), reserved_.end(),
                                  [&](const auto& reserved) { return reserved.second(key); });
  if (taker == reserved_.end()) return columns_[std::string(key)] = kUnused;
  const size_t column = taker->first;
  reserved_.erase(taker);
  return columns_[std::string(key)] = column;
}

bool JsonRows::Next(std::vector<std::string_view>& cells) {
  std::string_view object;
  for (bool found = false; !found;) {
    const std::string_view window = source_.window();
    std::string_view rest = window;
    found = TakeObject(rest, object);
    const std::string_view above(window.data(), found ? object.data() : rest.data());
    if (const size_t last = above.find_last_of("[]"); last != std::string_view::npos) {
      in_array_ = above[last] == '[';
    }
    source_.Consume(above.size(), CountLineEnds(above));
    if (found || source_.Grow()) continue;
    if (in_array_) throw FileError("the JSON array has no closing ]: is the file cut short?");
    return false;
  }
  source_.Consume(object.size(), by_lines_ ? 0 : CountLineEnds(object));

  cells.resize(types_.size());
  for (const size_t column : filled_) {
    cells[column] = {};
    types_[column] = JsonType::kNull;
  }
  filled_.clear();
  for (const JsonMember& member : parser_.ParseObject(object)) {
    const size_t column = ColumnOf(member.key);
    if (column == kUnused || member.type == JsonType::kNull) continue;
    if (types_[column] != JsonType::kNull) {
      throw InputError("the key {} is given twice", Excerpt(member.key));
    }
    filled_.push_back(column);
    cells[column] = member.text;
    types_[column] = member.type;
  }
  return true;
}

}  // namespace rankfold
