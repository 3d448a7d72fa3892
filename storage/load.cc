// StoreView::Load: from rows in the order of numbers to a matrix in the order of ids.
#include <algorithm>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/team.h"
#include "storage/bytes.h"
#include "storage/database.h"
#include "storage/memory.h"
#include "storage/store_view.h"

namespace rankfold {
namespace {

constexpr size_t kRowsPerBlock = 2048;
constexpr uint32_t kNoPosition = 0xffffffff;

// Fills `labels`, and returns the position in them of each number.
std::vector<uint32_t> LoadLabels(const StoreView& view, Axis axis, Labels& labels) {
  std::vector<std::pair<Number, Label>> stored;
  view.ForEachLabel(axis, [&](Number number, StoredLabel& label) {
    stored.emplace_back(number, std::move(label));
  });
  std::vector<std::pair<std::string_view, uint32_t>> order;
  order.reserve(stored.size());
  for (const auto& [number, label] : stored) order.emplace_back(label.id, order.size());
  std::sort(order.begin(), order.end());

  std::vector<uint32_t> positions(view.state().next_number[Side(axis)], kNoPosition);
  for (const auto& [id, i] : order) {
    positions.at(stored[i].first) = static_cast<uint32_t>(labels.size());
    labels.Add(stored[i].first, stored[i].second);
  }
  return positions;
}

uint32_t PositionOfNumber(const std::vector<uint32_t>& positions, Number number) {
  if (number >= positions.size() || positions[number] == kNoPosition) {
    throw CorruptionError("the store has entries without an id: restore the index from a backup");
  }
  return positions[number];
}

// Some stored rows, still packed.
struct PackedBlock {
  Strings rows;
  std::vector<uint32_t> positions;
  bool has_times = false;
};

// Sends the rows that other processes own to them, and adds blocks of those that arrive.
void DealRows(const Shares& owners, std::vector<PackedBlock>& blocks) {
  std::vector<std::vector<char>> parcels(owners.team().size());
  for (const PackedBlock& block : blocks) {
    for (size_t row = 0; row < block.rows.size(); ++row) {
      if (owners.Owns(block.positions[row])) continue;
      std::string head;
      AppendNumber(head, block.positions[row]);
      AppendNumber(head, uint64_t{block.rows[row].size()});
      std::vector<char>& parcel = parcels[owners.OwnerOf(block.positions[row])];
      parcel.insert(parcel.end(), head.begin(), head.end());
      parcel.insert(parcel.end(), block.rows[row].begin(), block.rows[row].end());
    }
  }
  for (const std::vector<char>& parcel : owners.team().Deal(std::move(parcels))) {
    ByteReader reader({parcel.data(), parcel.size()});
    for (size_t row = 0; !reader.done(); ++row) {
      if (row % kRowsPerBlock == 0) blocks.emplace_back();
      blocks.back().positions.push_back(reader.TakeNumber<uint32_t>());
      blocks.back().rows.Add(reader.Take(reader.TakeNumber<uint64_t>()));
    }
  }
}

// The offsets of this process's rows among themselves.
std::vector<uint64_t> OwnOffsets(const std::vector<uint64_t>& offsets, const Shares& owners) {
  std::vector<uint64_t> own(owners.count() + 1);
  for (size_t row = 0; row < own.size(); ++row) {
    own[row] = offsets[owners.first() + row] - offsets[owners.first()];
  }
  return own;
}

}  // namespace

Dataset StoreView::Load(const Context& context) const {
  const Team& team = *context.team;
  Dataset dataset{.kind = kind()};
  std::array<std::vector<uint32_t>, 2> positions;
  context.ParallelFor(2, 1, [&](size_t side, size_t /*end*/, int /*thread*/) {
    if (side == 0 && !team.leads()) return;
    positions[side] = LoadLabels(*this, kAxes[side], side == 0 ? dataset.rows : dataset.columns);
  });
  team.Broadcast(positions[0]);
  const auto unpack = [&](std::string_view packed, std::vector<Entry>& entries) {
    UnpackLiving(packed, entries);
    if (kind() == Kind::kEvents) TotalEvents(entries);
  };

  // The first pass finds the length of each row, so that the second can put it in its place. The
  // processes take turns at the blocks, so the store is read only once.
  SparseMatrix<double>& matrix = dataset.matrix;
  matrix.columns = dataset.columns.size();
  matrix.offsets.assign(team.Agree(dataset.rows.size()) + 1, 0);
  const size_t numbers = positions[0].size();
  std::vector<PackedBlock> blocks((numbers + kRowsPerBlock - 1) / kRowsPerBlock);
  context.ParallelFor(numbers, kRowsPerBlock, [&](size_t begin, size_t end, int /*thread*/) {
    if (begin / kRowsPerBlock % team.size() != team.process()) return;
    PackedBlock& block = blocks[begin / kRowsPerBlock];
    std::vector<Entry> entries;
    snapshot_->Scan(Key(Area::kEntries, static_cast<Number>(begin)),
                    Key(Area::kEntries, static_cast<Number>(end)),
                    [&](std::string_view key, std::string_view packed) {
                      unpack(packed, entries);
                      block.rows.Add(packed);
                      block.positions.push_back(PositionOfNumber(positions[0], KeyNumber(key)));
                      matrix.offsets[block.positions.back() + 1] = entries.size();
                      block.has_times |= state_.has_times &&
                                         std::any_of(entries.begin(), entries.end(),
                                                     [](auto& e) { return e.time != kNoTime; });
                    });
  });
  team.Sum(matrix.offsets);
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  const Shares owners(team, SplitRows(matrix.offsets, team.size()));
  matrix.offsets = OwnOffsets(matrix.offsets, owners);
  DealRows(owners, blocks);
  const bool has_times = team.Total(std::ranges::count_if(blocks, &PackedBlock::has_times)) > 0;
  const size_t entry_bytes = sizeof(uint32_t) + sizeof(double) + (has_times ? sizeof(Time) : 0);
  RequireMemory(matrix.offsets.back() * entry_bytes * team.on_this_machine(), "loading the data");
  context.ParallelFor(3, 1, [&](size_t array, size_t /*end*/, int /*thread*/) {
    if (array == 0) matrix.values.resize(matrix.offsets.back());
    if (array == 1) matrix.indices.resize(matrix.offsets.back());
    if (array == 2 && has_times) dataset.times.resize(matrix.offsets.back());
  });

  context.ParallelFor(blocks.size(), 1, [&](size_t index, size_t /*end*/, int /*thread*/) {
    const PackedBlock block = std::move(blocks[index]);
    std::vector<Entry> entries;
    std::vector<uint64_t> keys;
    std::vector<uint64_t> scratch;
    for (size_t row = 0; row < block.rows.size(); ++row) {
      if (!owners.Owns(block.positions[row])) continue;
      unpack(block.rows[row], entries);
      keys.resize(entries.size());
      for (size_t i = 0; i < keys.size(); ++i) {
        keys[i] = SortKey(PositionOfNumber(positions[1], entries[i].column), i);
      }
      SortKeys(keys, scratch);
      size_t out = matrix.offsets[block.positions[row] - owners.first()];
      for (const uint64_t key : keys) {
        matrix.indices[out] = NumberOf(key);
        matrix.values[out] = entries[PositionOf(key)].value;
        if (has_times) dataset.times[out] = entries[PositionOf(key)].time;
        ++out;
      }
    }
  });
  return dataset;
}

}  // namespace rankfold
