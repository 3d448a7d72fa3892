#include "engine/model/blend/embedding.h"

#include <cmath>
#include <utility>

#include "engine/base/team.h"
#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/model/blend/item.h"

namespace rankfold::blend {
namespace {

// A row of length 1 for each of this process's items that has entries and a tag that tells
// anything: one that some other items have, but not all.
SparseMatrix<double> WeighTags(const Model& model, const Shares& shares) {
  const Catalog& items = model.column_names;
  SparseMatrix<double> weights{.columns = items.tags.size()};
  for (Position item = shares.first(); item < shares.end(); ++item) {
    for (const uint32_t tag : items.tags_of.Row(item).indices) {
      const size_t tagged = items.tagged.Row(tag).size();
      if (model.columns.counts[item] == 0 || tagged == 1 || tagged == items.size()) continue;
      weights.Add(tag, std::log(static_cast<double>(items.size()) / static_cast<double>(tagged)));
    }
    const std::span<double> row = std::span(weights.values).subspan(weights.offsets.back());
    const double length = std::sqrt(Dot(row, row));
    for (double& weight : row) weight /= length;
    weights.EndRow();
  }
  return weights;
}

// Rows of length at most 1; no columns if there are no tags.
Matrix<double> ProjectTags(const Model& model, Context context) {
  const Shares shares = Shares::Even(*context.team, model.column_names.size());
  const SparseMatrix<double> weights = WeighTags(model, shares);
  if (context.team->Total(weights.values.size()) == 0) return {shares.total(), 0};
  context.on_progress = nullptr;
  const SvdOptions options{.rank = kMostTagDimensions, .tolerance = 0.1, .verify = false};
  const Matrix<double> own =
      Multiply(weights.View(), TruncatedSvd(weights.View(), options, context).right, context);
  Matrix<double> tags(shares.total(), own.columns());
  std::copy_n(own.data(), own.size(), shares.Own(tags).begin());
  shares.Fill(tags);
  return tags;
}

void CopySingularCoordinates(const Svd& svd, MatrixView<float> coordinates) {
  std::vector<double> roots = svd.singular_values;
  for (double& root : roots) root = std::sqrt(root);
  for (size_t item = 0; item < coordinates.rows; ++item) {
    for (size_t k = 0; k < roots.size(); ++k) {
      coordinates(item, k) = static_cast<float>(svd.right(item, k) * roots[k]);
    }
  }
}

Matrix<float> JoinEmbedding(const Svd& svd, const Matrix<double>& tags, const Model& model) {
  constexpr double kTagLength = 0.5;
  const bool embeds_factors = model.blend.embeds_factors;
  const size_t width = embeds_factors ? model.columns.factors.width : svd.singular_values.size();
  Matrix<float> embedding(tags.rows(), width + tags.columns());
  if (embeds_factors) {
    Copy(model.columns.factors.View(), embedding.View());
  } else {
    CopySingularCoordinates(svd, embedding.View());
  }
  for (size_t item = 0; item < embedding.rows(); ++item) {
    const std::span<float> row = embedding.Row(item);
    const double length = kTagLength * std::sqrt(Dot(row, row));
    for (size_t k = 0; k < tags.columns(); ++k) {
      row[width + k] = static_cast<float>(length * tags(item, k));
    }
  }
  return embedding;
}

}  // namespace

void EmbedItems(const Svd& svd, bool embeds_factors, const Context& context, Model& model) {
  const Matrix<double> tags = ProjectTags(model, context);
  model.blend.embeds_factors = embeds_factors;
  model.blend.tag_dimensions = tags.columns();
  if (!embeds_factors || tags.columns() > 0) {
    model.columns.embedding = Vectors::Own(JoinEmbedding(svd, tags, model));
  }
  const std::span<const uint32_t> counts = model.columns.counts.Read();
  std::vector<float> scales(counts.size());
  for (size_t item = 0; item < counts.size(); ++item) {
    scales[item] = SimilarityScale(model.columns.Embedding().Row(item), counts[item],
                                   model.blend.scale.typical_item);
  }
  model.columns.scales = Array<float>::Own(std::move(scales));
}

}  // namespace rankfold::blend
