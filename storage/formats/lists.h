// Reads the small files that go with a query. entries.h says what all readers share.
#pragma once

#include <string>
#include <vector>

#include "engine/base/context.h"
#include "engine/base/kind.h"

namespace rankfold {

// One id a line, or the fitting column of a table: users for kRows; items, documents or plain ids
// for kColumns. In file order, each id once. An empty file gives an empty list.
std::vector<std::string> ReadIds(const std::string& path, Axis axis, const Context& context);

struct QueryText {
  std::string id;
  std::string text;
};

// Lines of id, tab, text; JSON Lines as in BEIR; or plain lines, which are named from 1.
std::vector<QueryText> ReadQueries(const std::string& path, const Context& context);

struct Judgement {
  std::string query;
  std::string document;
  double relevance = 0;
};

// TREC qrels (query, iteration, document, relevance) or BEIR's (query, document, relevance).
std::vector<Judgement> ReadJudgements(const std::string& path, const Context& context);

// One row or one column of numbers, in any form that a matrix may have.
std::vector<double> ReadVector(const std::string& path, const Context& context);

}  // namespace rankfold
