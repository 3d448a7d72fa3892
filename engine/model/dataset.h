// The data that a model is fitted to: one sparse matrix, and the names of its rows and columns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/kind.h"
#include "engine/base/strings.h"
#include "engine/linalg/sparse.h"

namespace rankfold {

// What is known of one row or column beside its entries. A term's title is a word that it stems.
struct Label {
  std::string id;
  std::string title;
  std::vector<std::string> tags;
  bool available = true;
};

// The labels of one axis, in the byte order of their ids. Each member has one element for each.
struct Labels {
  Strings ids;
  Strings titles;
  std::vector<std::vector<std::string>> tags;
  std::vector<uint8_t> available;
  std::vector<Number> numbers;

  size_t size() const { return ids.size(); }
  void Add(Number number, const Label& label) {
    ids.Add(label.id);
    titles.Add(label.title);
    tags.push_back(label.tags);
    available.push_back(label.available ? 1 : 0);
    numbers.push_back(number);
  }
};

// Rows and columns may be empty: a catalogued item, an empty document, a row of zeros. In a team,
// each process has a range of the matrix's rows, and only process 0 has the rows' labels: all of
// them.
struct Dataset {
  Kind kind = Kind::kMatrix;
  Labels rows;
  Labels columns;
  // Ratings as given, totals of events (only those above 0), term counts or plain numbers.
  SparseMatrix<double> matrix;
  // Beside each value, its latest time or kNoTime. Empty if no entry has a time.
  std::vector<Time> times;

  // These five are of the whole team's rows, and collective.
  size_t Entries(const Team& team) const;
  bool HasTimes(const Team& team) const;
  Time LatestTime(const Team& team) const;  // kNoTime if no entry has a time
  std::vector<uint32_t> ColumnCounts(const Team& team = Alone()) const;  // of entries
  double MeanValue(const Team& team = Alone()) const;

  // The same rows and columns, without the entries that are marked; a mark for each value.
  Dataset Without(const std::vector<bool>& marked) const;
};

}  // namespace rankfold
