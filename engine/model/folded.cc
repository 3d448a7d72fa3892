#include "engine/model/folded.h"

#include <algorithm>

namespace rankfold {
namespace {

using PlacementList = std::span<const Placement* const>;

template <class T>
Array<T> Gather(PlacementList list, const auto& value_of) {
  std::vector<T> values(list.size());
  std::ranges::transform(list, values.begin(), value_of);
  return Array<T>::Own(std::move(values));
}

Vectors GatherVectors(PlacementList list, std::vector<float> Placement::*member) {
  size_t width = 0;
  for (const Placement* placement : list) width = std::max(width, (placement->*member).size());
  Matrix<float> matrix(list.size(), width);
  for (size_t i = 0; i < list.size(); ++i) {
    std::ranges::copy(list[i]->*member, matrix.Row(i).begin());
  }
  return Vectors::Own(std::move(matrix));
}

SparseMatrix<float> GatherSparse(PlacementList list, SparseVector Placement::*member) {
  SparseMatrix<float> matrix;
  for (const Placement* placement : list) {
    const SparseVector& row = placement->*member;
    matrix.indices.insert(matrix.indices.end(), row.indices.begin(), row.indices.end());
    matrix.values.insert(matrix.values.end(), row.values.begin(), row.values.end());
    matrix.EndRow();
  }
  return matrix;
}

void PackPartners(std::span<const FoldedOne> ones, Folded& folded) {
  SparseMatrix<double> partners;
  std::vector<Time> times;
  for (const FoldedOne& one : ones) {
    for (const Cell& cell : one.partners) {
      partners.Add(cell.position, cell.value);
      times.push_back(cell.time);
    }
    partners.EndRow();
  }
  if (times.empty()) return;
  folded.partner_offsets = Array<uint64_t>::Own(std::move(partners.offsets));
  folded.partner_positions = Array<Position>::Own(std::move(partners.indices));
  folded.partner_values = Array<double>::Own(std::move(partners.values));
  folded.partner_times = Array<Time>::Own(std::move(times));
}

void PackInbound(PlacementList list, const Context& context, Folded& folded) {
  SparseMatrix<float> by_target = GatherSparse(list, &Placement::inbound);
  if (by_target.indices.empty()) return;
  folded.sources = PositionSet::From(by_target.indices);
  by_target.columns = folded.sources.size();
  for (uint32_t& source : by_target.indices) source = folded.sources.SlotOf(source).value_or(0);
  SparseMatrix<float> by_source = Transpose(by_target.View(), context);
  const std::span<const Position> targets = folded.placed.members.Read();
  for (uint32_t& target : by_source.indices) target = targets[target];
  folded.inbound = SparseArray::Own(std::move(by_source));
}

template <class T>
std::vector<T> CopyOf(std::span<const T> values) {
  return {values.begin(), values.end()};
}

// What a scan reads of the fitted ones that are not covered, unless those are most of them.
std::optional<std::vector<FoldedOne>> FewUncovered(const Placements& fitted,
                                                   const PositionSet& covered) {
  const size_t size = fitted.counts.size();
  const std::span<const Position> members = covered.members.Read();
  if (2 * (std::ranges::lower_bound(members, size) - members.begin()) <= std::ssize(fitted.counts))
    return std::nullopt;
  std::vector<FoldedOne> rest;
  for (Position position = 0; position < size; ++position) {
    if (covered.Contains(position)) continue;
    rest.push_back({position, Placement{.count = fitted.counts[position],
                                        .factors = CopyOf(fitted.factors.Row(position)),
                                        .embedding = CopyOf(fitted.embedding.Row(position)),
                                        .scale = fitted.scales[position]}});
  }
  return rest;
}

}  // namespace

PositionSet PositionSet::From(std::span<const Position> positions) {
  if (positions.empty()) return {};
  const auto [least, most] = std::ranges::minmax(positions);
  const uint32_t first_word = least / 64;
  std::vector<uint64_t> words(most / 64 - first_word + 1);
  for (const Position position : positions) {
    words[position / 64 - first_word] |= uint64_t{1} << position % 64;
  }
  std::vector<Position> members;
  std::vector<uint32_t> ranks(words.size());
  for (size_t word = 0; word < words.size(); ++word) {
    ranks[word] = members.size();
    for (uint64_t rest = words[word]; rest != 0; rest &= rest - 1) {
      members.push_back(64 * (first_word + word) + std::countr_zero(rest));
    }
  }
  return {Array<Position>::Own(std::move(members)), first_word,
          Array<uint64_t>::Own(std::move(words)), Array<uint32_t>::Own(std::move(ranks))};
}

Folded Folded::From(std::span<const FoldedOne> ones, bool recommended, const Context& context,
                    const Placements* fitted) {
  std::vector<Position> covered(ones.size());
  std::ranges::transform(ones, covered.begin(), &FoldedOne::position);
  Folded folded{.covered = PositionSet::From(covered)};
  PackPartners(ones, folded);

  const auto rest = fitted != nullptr ? FewUncovered(*fitted, folded.covered) : std::nullopt;
  folded.stands_alone = rest.has_value();
  std::vector<std::pair<Position, const Placement*>> by_position;
  for (const std::span<const FoldedOne> some : {ones, rest ? std::span(*rest) : ones.first(0)}) {
    for (const FoldedOne& one : some) {
      if (one.placement) by_position.emplace_back(one.position, &*one.placement);
    }
  }
  if (by_position.empty()) return folded;
  if (rest) std::ranges::sort(by_position);
  std::vector<Position> placed;
  std::vector<const Placement*> list;
  for (const auto& [position, placement] : by_position) {
    placed.push_back(position);
    list.push_back(placement);
  }
  folded.placed = PositionSet::From(placed);

  Placements& all = folded.placements;
  all.counts = Gather<uint32_t>(list, &Placement::count);
  all.popularity = Gather<float>(list, &Placement::count);
  all.scales = Gather<float>(list, &Placement::scale);
  all.factors = GatherVectors(list, &Placement::factors);
  all.embedding = GatherVectors(list, &Placement::embedding);
  all.traits = GatherVectors(list, &Placement::traits);
  all.predictor = GatherVectors(list, &Placement::predictor);
  all.links = SparseArray::Own(GatherSparse(list, &Placement::links));
  AddCodes(all, recommended, context);
  PackInbound(list, context, folded);
  return folded;
}

std::vector<FoldedOne> Folded::Unpack() const {
  std::vector<Placement> all(placed.size());
  for (size_t slot = 0; slot < all.size(); ++slot) all[slot] = PlacementAt(slot);
  for (const Position source : sources.members.Read()) {
    const SparseRow<float> links = InboundFrom(source);
    for (size_t i = 0; i < links.size(); ++i) {
      SparseVector& own = all[placed.SlotOf(links.indices[i]).value_or(0)].inbound;
      own.indices.push_back(source);
      own.values.push_back(links.values[i]);
    }
  }
  std::vector<FoldedOne> ones;
  for (const Position position : covered.members.Read()) {
    ones.push_back({.position = position, .partners = PartnersAt(ones.size())});
    if (const auto slot = placed.SlotOf(position)) ones.back().placement = std::move(all[*slot]);
  }
  return ones;
}

std::vector<Cell> Folded::PartnersAt(uint32_t covered_slot) const {
  std::vector<Cell> cells;
  if (partner_offsets.empty()) return cells;
  const std::span<const uint64_t> range = partner_offsets.Read(covered_slot, 2);
  for (uint64_t e = range[0]; e < range[1]; ++e) {
    cells.push_back({partner_positions[e], partner_values[e], partner_times[e]});
  }
  return cells;
}

Placement Folded::PlacementAt(uint32_t placed_slot) const {
  const SparseRow<float> links = placements.links.Row(placed_slot);
  return {.count = placements.counts[placed_slot],
          .factors = CopyOf(placements.factors.Row(placed_slot)),
          .embedding = CopyOf(placements.embedding.Row(placed_slot)),
          .scale = placements.scales[placed_slot],
          .traits = CopyOf(placements.traits.Row(placed_slot)),
          .predictor = CopyOf(placements.predictor.Row(placed_slot)),
          .links = {CopyOf(links.indices), CopyOf(links.values)}};
}

SparseRow<float> Folded::InboundFrom(Position source) const {
  const std::optional<uint32_t> slot = sources.SlotOf(source);
  return slot ? inbound.Row(*slot) : SparseRow<float>();
}

void AddCodes(Placements& placements, bool recommended, const Context& context) {
  placements.factor_codes =
      (recommended ? ByteCodes::LongestFirst : ByteCodes::From)(placements.factors.View(), context);
  placements.embedding_codes = ByteCodes::From(
      (recommended ? placements.Embedding() : placements.embedding).View(), context);
}

}  // namespace rankfold
