#include "engine/query/content.h"

#include <algorithm>
#include <cmath>

#include "engine/model/weighting.h"
#include "engine/text/analyzer.h"

namespace rankfold {
namespace {

// Sorted, without repeats. A tag starts with '#', which no term does.
std::vector<std::string> FeaturesOf(const Label& label) {
  std::vector<std::string> features;
  ThreadAnalyzer("english").ForEachTerm(
      label.title,
      [&](std::string_view term, std::string_view /*word*/) { features.emplace_back(term); });
  for (const std::string& tag : label.tags) features.push_back('#' + FoldText(tag));
  std::ranges::sort(features);
  features.erase(std::unique(features.begin(), features.end()), features.end());
  return features;
}

}  // namespace

ContentIndex::ContentIndex(const Catalog& items) : size_(items.size()) {
  std::vector<std::vector<std::string>> features(size_);
  for (Position item = 0; item < size_; ++item) {
    features[item] = FeaturesOf(items.LabelAt(item));
    for (const std::string& feature : features[item]) postings_[feature].push_back(item);
  }
  for (const std::vector<std::string>& of_item : features) lengths_.push_back(Length(of_item));
}

// The square of the feature's weight. A tag was chosen to describe, so it counts for more.
float ContentIndex::Weight(const std::string& feature) const {
  const auto found = postings_.find(feature);
  const double idf = InverseFrequency(size_, found == postings_.end() ? 0 : found->second.size());
  return static_cast<float>(std::pow(feature[0] == '#' ? 2 * idf : idf, 2));
}

float ContentIndex::Length(const std::vector<std::string>& features) const {
  float square = 0;
  for (const std::string& feature : features) square += Weight(feature);
  return std::sqrt(square);
}

SparseVector ContentIndex::Neighbours(Position item, const LiveNames& names,
                                      const Space& items) const {
  const std::vector<std::string> features = FeaturesOf(names.LabelAt(item));
  std::vector<float> scores(names.size());
  for (const std::string& feature : features) {
    const auto found = postings_.find(feature);
    if (found == postings_.end()) continue;
    const float weight = Weight(feature);
    for (const Position other : found->second) {
      if (names.PositionIn(0, other)) scores[other] += weight / lengths_[other];
    }
  }
  for (size_t part = 1; part < names.parts(); ++part) {
    for (uint32_t slot = 0; slot < names.Part(part).size(); ++slot) {
      const std::optional<Position> other = names.PositionIn(part, slot);
      if (!other) continue;
      const std::vector<std::string> others = FeaturesOf(names.LabelAt(*other));
      for (const std::string& feature : others) {
        if (std::ranges::binary_search(features, feature)) scores[*other] += Weight(feature);
      }
      if (scores[*other] > 0) scores[*other] /= Length(others);
    }
  }
  SparseVector neighbours = SparseVector::FromDense(scores);
  const float length = Length(features);
  for (size_t i = 0; i < neighbours.indices.size(); ++i) {
    const auto count = static_cast<float>(items.Count(neighbours.indices[i]));
    neighbours.values[i] *= (1 - 2 / (count + 10)) / length;
  }
  return neighbours;
}

}  // namespace rankfold
