// What scores the documents for a search text. Under --method svd that is the cosine with the
// text's row, folded in. Under --method best it is
//
//   a cosine(q + f, document) + (1 - a) BM25 / (the best BM25, before any filter),   a = 1/2,
//
// where q is the folded row at length 1, and f is the mean direction of the leading documents.
#pragma once

#include <vector>

#include "engine/query/live_model.h"
#include "engine/query/scan.h"

namespace rankfold {

class TextQuery {
 public:
  // `terms` are the counts of the text's terms. Borrows `live`.
  TextQuery(const LiveModel& live, std::vector<Cell> terms, bool lexical_only);

  // For Measure::kSimilarity, with only its query, scale and leads set. Once only.
  ScanRequest TakeRequest() { return std::move(request_); }
  History terms() const { return terms_; }
  // Each term's part of the document's score. What the leading documents add is in none of them.
  std::vector<float> Shares(Position document) const;

 private:
  SparseVector Bm25Scores();
  float TermWeight(size_t term, Position document) const;
  void AddFeedback();

  const LiveModel& live_;
  std::vector<Cell> terms_;
  std::vector<float> term_weights_;  // for BM25: times a saturated count, a part of the score
  float row_scale_ = 0;              // times the folded row, its part of the dense query
  ScanRequest request_;
};

}  // namespace rankfold
