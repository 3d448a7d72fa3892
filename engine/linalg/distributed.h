// Steps of linear algebra for a team whose processes each hold some of a matrix's rows. All are
// collective.
#pragma once

#include <utility>
#include <vector>

#include "engine/base/team.h"
#include "engine/linalg/dense.h"
#include "engine/linalg/random.h"
#include "engine/linalg/sparse.h"

namespace rankfold {

// Process 0's SymmetricEigen. On another processor, rounding could turn the vectors another way.
Eigenpairs AgreedEigen(MatrixView<const double> matrix, const Team& team);

// A generator for this process's next `draws`, as if the processes drew from `random` in turn.
// Moves `random` past them all.
Random OwnDraws(Random& random, size_t draws, const Team& team);

// The number of entries in each row. Not collective.
std::vector<uint32_t> RowLengths(std::span<const uint64_t> offsets);

// The functions below take a matrix of which every process has a part: all rows, with some of their
// entries. The transposes of the processes' own rows are such parts. For float and double.

// Shares of the rows with about equally many entries, cut at multiples of `step`.
Shares BalanceParts(std::span<const uint64_t> offsets, const Team& team, size_t step = 1);

// For each other process, its part of the rows that this one owns.
template <class T>
std::vector<SparseMatrix<T>> DealParts(const SparseView<T>& part, const Shares& owners);

// The rows that this process owns, whole: the columns of the parts lie side by side.
template <class T>
SparseMatrix<T> JoinParts(const SparseView<T>& part, const Shares& owners);

// The same, where the part may be used up.
template <class T>
SparseMatrix<T> JoinParts(SparseMatrix<T> part, const Shares& owners) {
  if (owners.team().size() == 1) return part;
  return JoinParts(part.View(), owners);
}

}  // namespace rankfold
