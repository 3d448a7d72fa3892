#include "api/search.h"

#include <algorithm>
#include <map>
#include <memory>

#include "api/listing.h"
#include "engine/query/text_query.h"
#include "engine/text/snippet.h"
#include "storage/formats/lists.h"

namespace rankfold {
namespace {

// A cosine under this is rounding, and the document has nothing in common with the text.
constexpr float kLeastRelevant = 1e-4;

}  // namespace

Question AskForDocuments(const Snapshot& snapshot, const std::string& text,
                         const DocumentRequest& request) {
  const std::string& language = snapshot.store().language();
  struct Occurrences {
    std::string_view word;
    double count = 0;
  };
  std::map<std::string, Occurrences> counts;
  ThreadAnalyzer(language).ForEachTerm(text, [&](std::string_view term, std::string_view word) {
    ++counts.try_emplace(std::string(term), Occurrences{word}).first->second.count;
  });
  Question question{.answer = {.query = text}};
  std::vector<Cell> cells;
  std::vector<std::string> terms;
  std::vector<std::string> unknown;
  for (const auto& [term, occurrences] : counts) {
    if (const std::optional<Position> position = snapshot.FindPlaced(term)) {
      cells.push_back({*position, occurrences.count});
      terms.push_back(term);
    } else {
      unknown.emplace_back(occurrences.word);
    }
  }
  if (!unknown.empty()) question.answer.ignored = std::move(unknown);
  if (cells.empty()) {
    question.answer.reason = counts.empty() ? "the query has no words but stop words"
                                            : "no document has any word of the query";
    return question;
  }
  std::ranges::sort(cells, {}, &Cell::position);
  question.sources = PositionsOf(cells);
  auto query = std::make_shared<TextQuery>(snapshot.live(), std::move(cells), request.lexical_only);
  question.request = query->TakeRequest();
  question.request.min_score = kLeastRelevant;
  const Query& scores = question.request.query;
  if (scores.bonus.values.empty() &&
      std::ranges::count(scores.dense, 0.0F) == std::ssize(scores.dense)) {
    question.answer.reason =
        "the model knows too little of these words: build again, or by --method best";
  }
  question.shares = [query](std::span<const Position> results) {
    Matrix<float> shares(results.size(), query->terms().size());
    for (size_t i = 0; i < results.size(); ++i) {
      std::ranges::copy(query->Shares(results[i]), shares.Row(i).begin());
    }
    return shares;
  };
  if (request.snippets) {
    question.snippet = [&snapshot, &language, wanted = std::move(terms)](Position document) {
      const Number number = snapshot.live().names(Axis::kRows).NumberAt(document);
      return Snippet(snapshot.store().ReadText(Axis::kRows, number), wanted,
                     ThreadAnalyzer(language));
    };
  }
  return question;
}

void Search(const Snapshot& snapshot, const SearchOptions& options, const Context& context,
            const AnswerSink& sink) {
  CheckOptions(options);
  if (snapshot.kind() != Kind::kText) {
    throw UsageError("search needs text, and this index holds {}: use similar{}",
                     NameOf(snapshot.kind()),
                     HasUsers(snapshot.kind()) ? ", which can go by title" : "");
  }
  const bool from_file = !options.queries.empty();
  const int given =
      int{options.text.has_value()} + int{from_file} + int{options.text_list.has_value()};
  if (given == 0) throw UsageError("give a text to search for");
  if (given > 1) throw UsageError("give either a text to search for or --queries");
  std::vector<QueryText> queries;
  const auto add = [&](const std::string& text) { queries.push_back({text, text}); };
  if (from_file) queries = ReadQueries(options.queries, context);
  if (options.text) add(*options.text);
  for (size_t i = 0; options.text_list && i < options.text_list->size(); ++i) {
    add(std::string((*options.text_list)[i]));
  }
  const auto ask = [&](size_t index) {
    Question question =
        AskForDocuments(snapshot, queries[index].text, {.snippets = options.snippets});
    question.answer.query = queries[index].id;
    return question;
  };
  AnswerQuestions(snapshot, {Axis::kRows, Measure::kSimilarity, queries.size(), ask}, options.list,
                  context, sink);
}

}  // namespace rankfold
