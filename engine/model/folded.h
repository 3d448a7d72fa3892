// Rows or columns that were folded in together, laid out as fitted ones are, so that the same scan
// reads them.
#pragma once

#include <bit>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/model/placement.h"

namespace rankfold {

// Some positions. A member's slot is its place among them, and is found in constant time.
struct PositionSet {
  Array<Position> members;  // rising
  uint32_t first_word = 0;
  Array<uint64_t> words;  // a bit for each position, from 64 first_word on
  Array<uint32_t> ranks;  // the members before each word

  // In any order, and with any repeats.
  static PositionSet From(std::span<const Position> positions);

  size_t size() const { return members.size(); }
  bool Contains(Position position) const {
    const uint32_t word = position / 64 - first_word;
    return word < words.size() && (words[word] >> position % 64 & 1) != 0;
  }
  std::optional<uint32_t> SlotOf(Position position) const {
    if (!Contains(position)) return std::nullopt;
    const uint32_t word = position / 64 - first_word;
    return ranks[word] + std::popcount(words[word] & ((uint64_t{1} << position % 64) - 1));
  }

  static void Fields(auto& self, auto&& visit) {
    visit(self.members, {.name = "members"});
    visit(self.first_word, {.name = "first_word"});
    visit(self.words, {.name = "words"});
    visit(self.ranks, {.name = "ranks"});
  }
};

// One row or column, as it was folded in.
struct FoldedOne {
  Position position = 0;
  std::optional<Placement> placement;  // none if it was deleted, or is a column without entries
  // A row's entries in columns that were not fitted; such a column's entries, by row.
  std::vector<Cell> partners;
};

struct Folded {
  PositionSet covered;              // where this overrides all that is older
  Array<uint64_t> partner_offsets;  // by the slots of `covered`
  Array<Position> partner_positions;
  Array<double> partner_values;
  Array<Time> partner_times;
  // Those of `covered` that have a placement. If `stands_alone`, also all that were fitted and are
  // not covered, so that a scan need not read the many fitted ones that are out of date.
  PositionSet placed;
  bool stands_alone = false;
  Placements placements;  // by the slots of `placed`
  PositionSet sources;    // of Placement::inbound
  SparseArray inbound;    // by the slots of `sources`, to positions

  // `ones` rise by position. `recommended` is as for AddCodes. Given `fitted`, the result stands
  // alone if it covers most of that.
  static Folded From(std::span<const FoldedOne> ones, bool recommended, const Context& context,
                     const Placements* fitted = nullptr);
  // The inverse of From.
  std::vector<FoldedOne> Unpack() const;

  std::vector<Cell> PartnersAt(uint32_t covered_slot) const;
  // Without its inbound links.
  Placement PlacementAt(uint32_t placed_slot) const;
  SparseRow<float> InboundFrom(Position source) const;

  static void Fields(auto& self, auto&& visit) {
    visit(self.covered, {.name = "covered"});
    visit(self.partner_offsets, {.name = "partner_offsets"});
    visit(self.partner_positions, {.name = "partner_positions"});
    visit(self.partner_values, {.name = "partner_values"});
    visit(self.partner_times, {.name = "partner_times"});
    visit(self.placed, {.name = "placed"});
    visit(self.stands_alone, {.name = "stands_alone"});
    visit(self.placements, {.name = "placements"});
    visit(self.sources, {.name = "sources"});
    visit(self.inbound, {.name = "inbound"});
  }
};

// Makes the byte codes of the factors and the embedding. Items that are `recommended` have very
// unequal lengths, which the scan can use.
void AddCodes(Placements& placements, bool recommended, const Context& context);

}  // namespace rankfold
