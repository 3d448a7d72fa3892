// StoreView::Load: from rows in the order of numbers to a matrix in the order of ids.
#include <algorithm>
#include <numeric>

#include "engine/base/error.h"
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

// The stored rows of one range of numbers, still packed.
struct PackedBlock {
  Strings rows;
  std::vector<uint32_t> positions;
  bool has_times = false;
};

}  // namespace

Dataset StoreView::Load(const Context& context) const {
  Dataset dataset{.kind = kind()};
  std::array<std::vector<uint32_t>, 2> positions;
  context.ParallelFor(2, 1, [&](size_t side, size_t /*end*/, int /*thread*/) {
    positions[side] = LoadLabels(*this, kAxes[side], side == 0 ? dataset.rows : dataset.columns);
  });
  const auto unpack = [&](std::string_view packed, std::vector<Entry>& entries) {
    UnpackLiving(packed, entries);
    if (kind() == Kind::kEvents) TotalEvents(entries);
  };

  // The first pass finds the length of each row, so that the second can put it in its place.
  SparseMatrix<double>& matrix = dataset.matrix;
  matrix.columns = dataset.columns.size();
  matrix.offsets.assign(dataset.rows.size() + 1, 0);
  const size_t numbers = positions[0].size();
  std::vector<PackedBlock> blocks((numbers + kRowsPerBlock - 1) / kRowsPerBlock);
  context.ParallelFor(numbers, kRowsPerBlock, [&](size_t begin, size_t end, int /*thread*/) {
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
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  const bool has_times =
      std::any_of(blocks.begin(), blocks.end(), [](auto& block) { return block.has_times; });
  const size_t entry_bytes = sizeof(uint32_t) + sizeof(double) + (has_times ? sizeof(Time) : 0);
  RequireMemory(matrix.offsets.back() * entry_bytes, "loading the data");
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
      unpack(block.rows[row], entries);
      keys.resize(entries.size());
      for (size_t i = 0; i < keys.size(); ++i) {
        keys[i] = SortKey(PositionOfNumber(positions[1], entries[i].column), i);
      }
      SortKeys(keys, scratch);
      size_t out = matrix.offsets[block.positions[row]];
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
