// The commands that ask a model something.
#include <fmt/format.h>

#include "api/index.h"
#include "api/predict.h"
#include "api/recommend.h"
#include "api/search.h"
#include "api/similar.h"
#include "api/snapshot.h"
#include "tools/cli/answers.h"
#include "tools/cli/command.h"

namespace rankfold {
namespace {

AnswerLayout LayoutOf(const ListOptions& list, bool is_batch, bool has_snippets = false) {
  return {.is_batch = is_batch,
          .offset = static_cast<size_t>(list.offset),
          .has_snippets = has_snippets,
          .has_explanations = list.explain};
}

void NoteChanges(const LiveModel& live, const Call& call) {
  constexpr size_t kWorthANote = 100;
  const size_t changed = live.ChangedRows().size();
  if (changed < std::max(kWorthANote, live.model().row_names.size() / 5)) return;
  call.context.Notice(
      fmt::format("{} {}s have changed since the build: for better answers, run rankfold build {}",
                  changed, Noun(live.model().kind, Axis::kRows), call.arguments[0]));
}

// A batch prints as it goes, and so cannot be asked twice.
void Ask(const Call& call, bool is_batch, const std::function<void(const Snapshot&)>& ask) {
  const Index index(call.arguments[0]);
  const auto note_and_ask = [&](const Snapshot& snapshot) {
    NoteChanges(snapshot.live(), call);
    ask(snapshot);
  };
  is_batch ? note_and_ask(*index.snapshot()) : index.LookUp(call.context, note_and_ask);
}

void RunRecommend(RecommendOptions& options, Call& call) {
  const AnswerLayout layout = LayoutOf(options.list, options.all || !options.users.empty());
  Ask(call, layout.is_batch, [&](const Snapshot& snapshot) {
    Recommend(snapshot, options, call.context, AnswerPrinter(call, layout));
  });
}

void RunPredict(PredictOptions& options, Call& call) {
  Ask(call, !options.pairs.empty(), [&](const Snapshot& snapshot) {
    Predict(snapshot, options, call.context,
            [&](const PredictedRating& rating) { call.output.PrintRow(rating); });
  });
}

void RunSimilar(SimilarOptions& options, Call& call) {
  Ask(call, options.all, [&](const Snapshot& snapshot) {
    Similar(snapshot, options, call.context,
            AnswerPrinter(call, LayoutOf(options.list, options.all)));
  });
}

void RunSearch(SearchOptions& options, Call& call) {
  if (call.arguments.size() > 1) {
    options.text = fmt::to_string(fmt::join(call.arguments.begin() + 1, call.arguments.end(), " "));
  }
  const AnswerLayout layout = LayoutOf(options.list, !options.queries.empty(), options.snippets);
  Ask(call, layout.is_batch, [&](const Snapshot& snapshot) {
    Search(snapshot, options, call.context, AnswerPrinter(call, layout));
  });
}

}  // namespace

CommandGroup QueryCommands() {
  return {
      "Ask",
      {
          Command(
              {.name = "recommend",
               .arguments = "INDEX",
               .summary = "list the items that a user or a visitor would like next",
               .details = "Likes, dislikes and ratings given here count for this query and are "
                          "not stored. With no history to go by, it lists the popular items.",
               .examples = "recommend films --user 42 --explain\n"
                           "recommend films --like-title 'toy story' --rate 296=1 --tag Comedy\n"
                           "recommend films --all --top 20 --format csv > lists.csv"},
              RunRecommend),
          Command({.name = "predict",
                   .arguments = "INDEX",
                   .summary = "estimate the rating that someone would give an item",
                   .details = "An unknown user or item gets an average, and the basis says so.",
                   .examples = "predict films --user 42 --item 318\n"
                               "predict films --rate 1=5 --rate 296=2 --item 318\n"
                               "predict films --pairs test.csv --format csv"},
                  RunPredict),
          Command({.name = "similar",
                   .arguments = "INDEX",
                   .summary = "list the items, users, documents, terms or rows most like one",
                   .details = "Cosine scores lie between -1 and 1, and compare across queries.",
                   .examples = "similar films --title 'toy story 2'\n"
                               "similar notes --term encryption\n"
                               "similar films --all --of users --format json"},
                  RunSimilar),
          Command({.name = "search",
                   .arguments = "INDEX [TEXT...]",
                   .summary = "list the documents that a text is about",
                   .details = "It finds documents by meaning as well as by their words.",
                   .examples = "search notes 'reclaim unused memory' --snippets\n"
                               "search papers --queries queries.tsv --top 1000 --format trec",
                   .without = "text",
                   .offers_trec = true},
                  RunSearch),
      }};
}

}  // namespace rankfold
