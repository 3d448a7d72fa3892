#include "engine/query/live_names.h"

#include <algorithm>

namespace rankfold {

std::optional<Position> LiveNames::PositionOf(Number number) const {
  const size_t fitted_numbers = fitted_->positions.size();
  if (number >= fitted_numbers) return fitted_->size() + (number - fitted_numbers);
  const Position position = fitted_->positions[number];
  return position == Catalog::kGone ? std::nullopt : std::optional(position);
}

Number LiveNames::NumberAt(Position position) const {
  if (position < fitted_->size()) return fitted_->numbers[position];
  return fitted_->positions.size() + (position - fitted_->size());
}

const std::shared_ptr<const Patch>& LiveNames::PatchAt(Position position) const {
  static const std::shared_ptr<const Patch> none;
  const size_t chunk = position / kChunk;
  return chunk < chunks_.size() && chunks_[chunk] ? (*chunks_[chunk])[position % kChunk] : none;
}

void LiveNames::SetPatch(Position position, std::shared_ptr<const Patch> patch) {
  size_ = std::max(size_, size_t{position} + 1);
  chunks_.resize(std::max(chunks_.size(), position / kChunk + 1));
  std::shared_ptr<Chunk>& chunk = chunks_[position / kChunk];
  if (!chunk) chunk = std::make_shared<Chunk>();
  if (chunk.use_count() > 1) chunk = std::make_shared<Chunk>(*chunk);
  std::shared_ptr<const Patch>& slot = (*chunk)[position % kChunk];
  if (!slot) ++patches_;
  slot = std::move(patch);
}

void LiveNames::ForEachPatch(const std::function<void(Position, const Patch&)>& visit) const {
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    if (!chunks_[chunk]) continue;
    for (size_t slot = 0; slot < kChunk; ++slot) {
      if (const auto& patch = (*chunks_[chunk])[slot]) visit(chunk * kChunk + slot, *patch);
    }
  }
}

bool LiveNames::Exists(Position position) const {
  const auto& patch = PatchAt(position);
  return patch ? patch->label.has_value() : position < fitted_->size();
}

bool LiveNames::Available(Position position) const {
  if (const auto& patch = PatchAt(position)) return patch->label && patch->label->available;
  return position < fitted_->size() && fitted_->available[position] != 0;
}

std::string_view LiveNames::Id(Position position) const {
  const auto& patch = PatchAt(position);
  return patch && patch->label ? patch->label->id : fitted_->ids[position];
}

std::string_view LiveNames::Title(Position position) const {
  const auto& patch = PatchAt(position);
  return patch && patch->label ? patch->label->title : fitted_->titles[position];
}

bool LiveNames::IdPrecedes(Position left, Position right) const {
  return std::max(left, right) < fitted_->size() ? left < right : Id(left) < Id(right);
}

}  // namespace rankfold
