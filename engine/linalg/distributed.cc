#include "engine/linalg/distributed.h"

#include <algorithm>

namespace rankfold {

Eigenpairs AgreedEigen(MatrixView<const double> matrix, const Team& team) {
  const size_t order = matrix.rows;
  Eigenpairs pairs = team.leads() ? SymmetricEigen(matrix)
                                  : Eigenpairs{std::vector<double>(order), {order, order}};
  team.Broadcast(std::span(pairs.values));
  team.Broadcast(std::span(pairs.vectors.data(), pairs.vectors.size()));
  return pairs;
}

Random OwnDraws(Random& random, size_t draws, const Team& team) {
  const Shares shares = Shares::Counted(team, draws);
  Random own = random;
  own.Skip(shares.first());
  random.Skip(shares.total());
  return own;
}

std::vector<uint32_t> RowLengths(std::span<const uint64_t> offsets) {
  std::vector<uint32_t> lengths(offsets.size() - 1);
  for (size_t row = 0; row < lengths.size(); ++row) lengths[row] = offsets[row + 1] - offsets[row];
  return lengths;
}

Shares BalanceParts(std::span<const uint64_t> offsets, const Team& team, size_t step) {
  std::vector<uint64_t> whole(offsets.begin(), offsets.end());
  team.Sum(whole);
  std::vector<size_t> cuts = SplitRows(whole, team.size());
  for (size_t p = 1; p < team.size(); ++p) cuts[p] -= cuts[p] % step;
  return {team, std::move(cuts)};
}

template <class T>
std::vector<SparseMatrix<T>> DealParts(const SparseView<T>& part, const Shares& owners) {
  const Team& team = owners.team();
  std::vector<SparseMatrix<T>> dealt(team.size());
  // `piece` is what goes to a process, and `length` that of what comes from one.
  const auto deal = [&](auto array, const auto& piece, const auto& length) {
    Team::Sends sends(team.size());
    Team::Receives receives(team.size());
    for (size_t p = 0; p < team.size(); ++p) {
      if (p == team.process()) continue;
      (dealt[p].*array).resize(length(dealt[p]));
      sends[p] = std::as_bytes(piece(owners.first(p), owners.first(p + 1)));
      receives[p] = std::as_writable_bytes(std::span(dealt[p].*array));
    }
    team.Exchange(sends, receives);
  };
  deal(
      &SparseMatrix<T>::offsets,
      [&](size_t first, size_t end) { return part.offsets.subspan(first, end - first + 1); },
      [&](const SparseMatrix<T>& /*other*/) { return owners.count() + 1; });
  for (SparseMatrix<T>& other : dealt) {
    const uint64_t start = other.offsets[0];
    for (uint64_t& offset : other.offsets) offset -= start;
  }
  const auto entries_in = [&](auto all) {
    return [&part, all](size_t first, size_t end) {
      return all.subspan(part.offsets[first], part.offsets[end] - part.offsets[first]);
    };
  };
  const auto entries = [](const SparseMatrix<T>& other) { return other.offsets.back(); };
  deal(&SparseMatrix<T>::indices, entries_in(part.indices), entries);
  deal(&SparseMatrix<T>::values, entries_in(part.values), entries);
  return dealt;
}

template <class T>
SparseMatrix<T> JoinParts(const SparseView<T>& part, const Shares& owners) {
  const Team& team = owners.team();
  const Shares columns = Shares::Counted(team, part.columns);
  const std::vector<SparseMatrix<T>> others = DealParts(part, owners);
  size_t entries = part.offsets[owners.end()] - part.offsets[owners.first()];
  for (const SparseMatrix<T>& other : others) entries += other.values.size();
  SparseMatrix<T> whole{.columns = columns.total()};
  whole.indices.reserve(entries);
  whole.values.reserve(entries);
  for (size_t row = 0; row < owners.count(); ++row) {
    for (size_t p = 0; p < team.size(); ++p) {
      const SparseRow<T> piece =
          p == team.process() ? part.Row(owners.first() + row) : others[p].Row(row);
      const auto first = static_cast<uint32_t>(columns.first(p));
      for (const uint32_t index : piece.indices) whole.indices.push_back(first + index);
      whole.values.insert(whole.values.end(), piece.values.begin(), piece.values.end());
    }
    whole.EndRow();
  }
  return whole;
}

template std::vector<SparseMatrix<float>> DealParts(const SparseView<float>&, const Shares&);
template SparseMatrix<float> JoinParts(const SparseView<float>&, const Shares&);
template SparseMatrix<double> JoinParts(const SparseView<double>&, const Shares&);

}  // namespace rankfold
