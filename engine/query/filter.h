// Which rows or columns may be in a list, by id and tag. The scan asks it about each candidate, so
// a filtered list is as exact as any other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/query/live_names.h"

namespace rankfold {

struct FilterRules {
  std::optional<std::vector<Position>> only;
  std::vector<Position> exclude;
  // Tags are compared without case or accents.
  std::vector<std::string> all_tags;
  std::vector<std::string> any_tags;
  std::vector<std::string> no_tags;
};

class Filter {
 public:
  Filter(const LiveNames& names, const FilterRules& rules);

  // Never allows what is deleted or unavailable.
  bool Allows(Position position) const {
    return (allowed_.empty() || allowed_[position]) && names_.Available(position);
  }

  // If the rules allow only a few: distinct positions, among which are all of those.
  const std::optional<std::vector<Position>>& few() const { return few_; }

  // Why the rules allow nothing at all, if that is so.
  std::optional<std::string> WhyEmpty() const;

 private:
  const LiveNames& names_;
  std::optional<std::string> unused_tag_;
  std::optional<std::vector<Position>> few_;
  std::vector<bool> allowed_;  // empty without rules
};

}  // namespace rankfold
