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

ContentIndex::ContentIndex(const Catalog& items, const ContentIndex* fitted) : size_(items.size()) {
  std::vector<std::vector<std::string>> features(size_);
  for (Position item = 0; item < size_; ++item) {
    features[item] = FeaturesOf(items.LabelAt(item));
    for (const std::string& feature : features[item]) postings_[feature].push_back(item);
  }
  const ContentIndex& weigher = fitted != nullptr ? *fitted : *this;
  for (const auto& of_item : features) lengths_.push_back(weigher.Length(of_item));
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

SparseVector ContentIndex::Neighbours(std::span<const ContentIndex* const> parts, Position item,
                                      const LiveNames& names, const Space& items) {
  const std::vector<std::string> features = FeaturesOf(names.LabelAt(item));
  std::vector<float> scores(names.size());
  for (const std::string& feature : features) {
    const float weight = parts[0]->Weight(feature);
    for (size_t part = 0; part < parts.size(); ++part) {
      const auto found = parts[part]->postings_.find(feature);
      if (found == parts[part]->postings_.end()) continue;
      for (const uint32_t slot : found->second) {
        const std::optional<Position> other = names.PositionIn(part, slot);
        if (other) scores[*other] += weight / parts[part]->lengths_[slot];
      }
    }
  }
  SparseVector neighbours = SparseVector::FromDense(scores);
  const float length = parts[0]->Length(features);
  for (size_t i = 0; i < neighbours.indices.size(); ++i) {
    const auto count = static_cast<float>(items.Count(neighbours.indices[i]));
    neighbours.values[i] *= (1 - 2 / (count + 10)) / length;
  }
  return neighbours;
}

}  // namespace rankfold
