// The one path from queries to lists: filter, scan, diversify, page, name and explain.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "api/answer.h"
#include "api/snapshot.h"
#include "engine/query/scan.h"

namespace rankfold {

struct Question {
  Answer answer;                // all but its results; with a `reason`, it gets none
  ScanRequest request;          // all but its top and what it allows
  double unit = 1;              // what the scan's scores are multiplied by
  bool lists_unplaced = false;  // whether items that nobody has touched may be results
  // For --explain: columns, and for each result a row with each column's part of its score.
  std::vector<Position> sources;
  std::function<Matrix<float>(std::span<const Position> results)> shares;
  std::function<std::string(Position result)> snippet;
};

struct Questions {
  Axis axis = Axis::kColumns;  // of the results
  Measure measure = Measure::kFactors;
  size_t count = 1;
  std::function<Question(size_t index)> ask;  // called on any thread
};

// Streams: memory does not grow with the number of questions.
void AnswerQuestions(const Snapshot& snapshot, const Questions& questions,
                     const ListOptions& options, const Context& context, const AnswerSink& sink);

std::vector<Position> PositionsOf(History history);

struct DocumentRequest {
  bool snippets = false;
  bool lexical_only = false;  // BM25 alone, as a baseline
};

// The questions behind Recommend and Search. An empty history asks for the popular items.
Question AskForItems(const Snapshot& snapshot, std::vector<Cell> history);
Question AskForPopularItems(const Snapshot& snapshot, History seen);
Question AskForDocuments(const Snapshot& snapshot, const std::string& text,
                         const DocumentRequest& request = {});

}  // namespace rankfold
