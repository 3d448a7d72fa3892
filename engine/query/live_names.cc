#include "engine/query/live_names.h"

#include <algorithm>

namespace rankfold {

LiveNames::LiveNames(const Catalog& fitted, std::vector<const Renamed*> layers)
    : fitted_(&fitted), layers_(std::move(layers)), size_(fitted.size()) {
  for (const Renamed* layer : layers_) {
    size_ = std::max(size_, size_t{layer->covered.members[layer->covered.size() - 1]} + 1);
  }
}

Number LiveNames::NumberAt(Position position) const {
  if (position < fitted_->size()) return fitted_->numbers[position];
  return fitted_->positions.size() + (position - fitted_->size());
}

bool LiveNames::Exists(Position position) const {
  const auto [names, slot] = Locate(position);
  return names == fitted_ ? slot < names->size() : !names->ids[slot].empty();
}

std::string_view LiveNames::Id(Position position) const {
  const auto [names, slot] = Locate(position);
  return names->ids[slot];
}

std::string_view LiveNames::Title(Position position) const {
  const auto [names, slot] = Locate(position);
  return names->titles[slot];
}

Label LiveNames::LabelAt(Position position) const {
  const auto [names, slot] = Locate(position);
  return names->LabelAt(slot);
}

bool LiveNames::IdPrecedes(Position left, Position right) const {
  return std::max(left, right) < fitted_->size() ? left < right : Id(left) < Id(right);
}

std::optional<Position> LiveNames::PositionIn(size_t part, uint32_t slot) const {
  if (part > 0 && Part(part).ids[slot].empty()) return std::nullopt;
  const Position position = part == 0 ? slot : layers_[part - 1]->covered.members[slot];
  return Locate(position).first == &Part(part) ? std::optional(position) : std::nullopt;
}

}  // namespace rankfold
