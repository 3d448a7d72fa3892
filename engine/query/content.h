// Similarity of items by their titles and tags, for an item that nobody has touched: the cosine of
// their sets of title terms and tags, each weighted by its inverse frequency among fitted items.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "engine/model/space.h"
#include "engine/query/live_names.h"

namespace rankfold {

class ContentIndex {
 public:
  explicit ContentIndex(const Catalog& items);

  // The score of each item that shares anything with `item`, in (0, 1]. Of equally close items, the
  // better known score a little higher.
  SparseVector Neighbours(Position item, const LiveNames& names, const Space& items) const;

 private:
  float Weight(const std::string& feature) const;
  float Length(const std::vector<std::string>& features) const;

  size_t size_;
  absl::flat_hash_map<std::string, std::vector<Position>> postings_;
  std::vector<float> lengths_;
};

}  // namespace rankfold
