// Where the blend measures the similarity of items. An item's embedding is [b, t]:
//
//   b  what its users say of it: its factors, or its row of V S^1/2 where those tell too little
//   t  its tags, weighted by their rarity and projected on their leading singular vectors
//
// with t half as long as b, so that the tags make a fifth of a cosine.
#pragma once

#include "engine/base/context.h"
#include "engine/linalg/svd.h"
#include "engine/model/model.h"

namespace rankfold::blend {

inline constexpr size_t kMostTagDimensions = 32;

// Sets the items' embedding and scales, given their factors. Where the embedding would be the
// factors alone it stays empty.
void EmbedItems(const Svd& svd, bool embeds_factors, const Context& context, Model& model);

}  // namespace rankfold::blend
