#include "engine/query/filter.h"

#include <algorithm>
#include <span>

#include "engine/text/analyzer.h"

namespace rankfold {
namespace {

std::vector<Position> WithAnyTag(const LiveNames& names, std::span<const std::string> tags) {
  std::vector<Position> positions;
  for (const std::string& tag : tags) {
    const std::string folded = FoldText(tag);
    for (size_t part = 0; part < names.parts(); ++part) {
      for (const uint32_t slot : names.Part(part).WithTag(folded)) {
        if (const auto position = names.PositionIn(part, slot)) positions.push_back(*position);
      }
    }
  }
  return positions;
}

}  // namespace

Filter::Filter(const LiveNames& names, const FilterRules& rules) : names_(names) {
  const auto keep = [&](const std::vector<Position>& positions) {
    std::vector<bool> kept(names.size());
    for (const Position position : positions)
      kept[position] = allowed_.empty() || allowed_[position];
    allowed_ = std::move(kept);
    // Scoring one alone costs as much as scanning some dozens.
    if (positions.size() > names.size() / 32) return;
    few_ = positions;
    std::ranges::sort(*few_);
    few_->erase(std::unique(few_->begin(), few_->end()), few_->end());
  };
  const auto drop = [&](const std::vector<Position>& positions) {
    if (!positions.empty()) allowed_.resize(names.size(), true);
    for (const Position position : positions) allowed_[position] = false;
  };
  if (rules.only) keep(*rules.only);
  for (const std::string& tag : rules.all_tags) {
    const std::vector<Position> tagged = WithAnyTag(names, {&tag, 1});
    if (tagged.empty()) unused_tag_ = tag;
    keep(tagged);
  }
  if (!rules.any_tags.empty()) keep(WithAnyTag(names, rules.any_tags));
  drop(WithAnyTag(names, rules.no_tags));
  drop(rules.exclude);
}

std::optional<std::string> Filter::WhyEmpty() const {
  if (unused_tag_) return "nothing has the tag \"" + *unused_tag_ + "\"";
  const bool any =
      allowed_.empty() || std::find(allowed_.begin(), allowed_.end(), true) != allowed_.end();
  return any ? std::nullopt : std::optional("nothing passes the filters");
}

}  // namespace rankfold
