#include "engine/model/catalog.h"

#include <algorithm>
#include <map>
#include <string>

#include "engine/text/analyzer.h"
#include "engine/text/title.h"

namespace rankfold {

Catalog Catalog::From(const Labels& labels) {
  Strings title_keys;
  std::vector<Position> positions;
  std::map<std::string, std::vector<Position>> by_tag;
  for (Position position = 0; position < labels.size(); ++position) {
    const std::string_view title = labels.titles[position];
    title_keys.Add(title.empty() ? "" : TitleKey(title));
    const Number number = labels.numbers[position];
    if (number >= positions.size()) positions.resize(size_t{number} + 1, kGone);
    positions[number] = position;
    for (const std::string& tag : labels.tags[position]) {
      std::vector<Position>& with_tag = by_tag[FoldText(tag)];
      if (with_tag.empty() || with_tag.back() != position) with_tag.push_back(position);
    }
  }
  Strings tags;
  SparseMatrix<float> tagged{.columns = labels.size()};
  for (const auto& [tag, with_tag] : by_tag) {
    tags.Add(tag);
    for (const Position position : with_tag) tagged.Add(position, 1);
    tagged.EndRow();
  }
  SparseMatrix<float> tags_of;
  if (!tags.empty()) tags_of = Transpose(tagged.View(), Context{.threads = 1});
  return {.ids = StringArray::Copy(labels.ids),
          .titles = StringArray::Copy(labels.titles),
          .title_keys = StringArray::Copy(title_keys),
          .available = Array<uint8_t>::Own(labels.available),
          .numbers = Array<Number>::Own(labels.numbers),
          .positions = Array<Position>::Own(std::move(positions)),
          .tags = StringArray::Copy(tags),
          .tagged = SparseArray::Own(std::move(tagged)),
          .tags_of = SparseArray::Own(std::move(tags_of))};
}

Label Catalog::LabelAt(Position position) const {
  Label label{.id = std::string(ids[position]),
              .title = std::string(titles[position]),
              .available = available[position] != 0};
  for (const uint32_t tag : tags_of.Row(position).indices) label.tags.emplace_back(tags[tag]);
  return label;
}

std::span<const Position> Catalog::WithTag(std::string_view folded_tag) const {
  size_t low = 0;
  for (size_t high = tags.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    tags[middle] < folded_tag ? low = middle + 1 : high = middle;
  }
  if (low == tags.size() || tags[low] != folded_tag) return {};
  return tagged.Row(low).indices;
}

}  // namespace rankfold
