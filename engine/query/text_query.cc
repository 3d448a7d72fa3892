#include "engine/query/text_query.h"

#include <algorithm>
#include <cmath>

#include "engine/linalg/kernels.h"
#include "engine/model/lexical.h"
#include "engine/model/spectral.h"
#include "engine/query/scan_kernels.h"

namespace rankfold {
namespace {

constexpr float kLatentWeight = 0.5;
constexpr size_t kFeedbackDocuments = 5;
// The leading documents are sought among this many lexical matches, which saves a second scan.
constexpr size_t kFeedbackPool = 50;

}  // namespace

TextQuery::TextQuery(const LiveModel& live, std::vector<Cell> terms, bool lexical_only)
    : live_(live), terms_(std::move(terms)) {
  if (lexical_only) {
    request_.query.bonus = Bm25Scores();
    return;
  }
  const Placement row = live.folder().PlaceRow(live.space(Axis::kColumns), terms_);
  row_scale_ = row.scale;
  request_.query.dense.resize(row.factors.size());
  Axpy(row_scale_, row.factors, request_.query.dense);
  if (live.model().summary.method == Method::kSvd) return;

  SparseVector& bonus = request_.query.bonus = Bm25Scores();
  if (!bonus.values.empty()) {
    const float scale = (1 - kLatentWeight) / Largest(bonus.values);
    ScaleAll(scale, bonus.values);
    for (float& weight : term_weights_) weight *= scale;
  }
  request_.scale = kLatentWeight;
  AddFeedback();
}

SparseVector TextQuery::Bm25Scores() {
  const Space& documents = live_.space(Axis::kRows);
  const Model& model = live_.model();
  // Each term's saturated counts in the documents that changed.
  std::vector<std::vector<Scored>> newer(terms_.size());
  for (size_t t = 0; t < terms_.size(); ++t) {
    documents.ForEachInbound(terms_[t].position, [&](Position document, float weight) {
      newer[t].push_back({document, weight});
    });
  }

  // A fresh one would cost more in page faults than all the sums do.
  thread_local std::vector<float> buffer;
  buffer.assign(documents.size(), 0);
  const std::span<float> scores = buffer;
  for (size_t t = 0; t < terms_.size(); ++t) {
    const SparseRow<float> postings = model.columns.links.Row(terms_[t].position);
    const auto weight = static_cast<float>(
        terms_[t].value *
        Bm25InverseFrequency(documents.size(), postings.size() + newer[t].size()));
    term_weights_.push_back(weight);
    for (size_t i = 0; i < postings.size(); ++i) {
      scores[postings.indices[i]] += weight * postings.values[i];
    }
  }
  for (const Folded* layer : documents.layers()) {
    for (const Position document : layer->covered.members.Read()) {
      if (document >= model.row_names.size()) break;
      scores[document] = 0;
    }
  }
  for (size_t t = 0; t < terms_.size(); ++t) {
    for (const Scored& one : newer[t]) scores[one.position] += term_weights_[t] * one.score;
  }
  return SparseVector::FromDense(scores);
}

void TextQuery::AddFeedback() {
  const Space& documents = live_.space(Axis::kRows);
  std::vector<Scored> leading = Greatest(request_.query.bonus, kFeedbackPool, {});
  for (Scored& one : leading) {
    request_.leads.push_back(one.position);
    one.score = Score(documents, Measure::kSimilarity, request_, one.position);
  }
  KeepBest(leading, kFeedbackDocuments);

  std::vector<float>& dense = request_.query.dense;
  for (const Scored& one : leading) {
    const float weight = 1 / static_cast<float>(leading.size());
    Axpy(weight * documents.Scale(one.position), documents.Embedding(one.position), dense);
  }
  request_.scale = kLatentWeight * CosineScale(dense, 1);
}

float TextQuery::TermWeight(size_t term, Position document) const {
  const Position position = terms_[term].position;
  const Space& documents = live_.space(Axis::kRows);
  return term_weights_[term] * (documents.IsFolded(document)
                                    ? documents.Inbound(position, document)
                                    : ValueAt(live_.model().columns.links.Row(position), document));
}

std::vector<float> TextQuery::Shares(Position document) const {
  const Space& documents = live_.space(Axis::kRows);
  std::vector<float> shares =
      live_.folder().RowShares(live_.space(Axis::kColumns), terms_, documents.Embedding(document));
  for (size_t t = 0; t < shares.size(); ++t) {
    shares[t] *= row_scale_ * request_.scale * documents.Scale(document);
    if (!term_weights_.empty()) shares[t] += TermWeight(t, document);
  }
  return shares;
}

}  // namespace rankfold
