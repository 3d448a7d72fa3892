// Similarity of items by their titles and tags, for an item that nobody has touched: the cosine of
// their sets of title terms and tags, each weighted by its inverse frequency among fitted items.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <vector>

#include "engine/model/space.h"
#include "engine/query/live_names.h"

namespace rankfold {

class ContentIndex {
 public:
  // A layer's items are weighed by the index of the `fitted` ones.
  explicit ContentIndex(const Catalog& items, const ContentIndex* fitted = nullptr);

  // The score of each item that shares anything with `item`, in (0, 1]. Of equally close items, the
  // better known score a little higher. There is an index for each of the parts of `names`.
  static SparseVector Neighbours(std::span<const ContentIndex* const> parts, Position item,
                                 const LiveNames& names, const Space& items);

 private:
  float Weight(const std::string& feature) const;
  float Length(const std::vector<std::string>& features) const;

  size_t size_;
  absl::flat_hash_map<std::string, std::vector<Position>> postings_;
  std::vector<float> lengths_;
};

}  // namespace rankfold
