#include "api/similar.h"

#include <algorithm>

#include "api/listing.h"
#include "api/titles.h"
#include "engine/model/spectral.h"
#include "engine/text/analyzer.h"
#include "storage/formats/lists.h"

namespace rankfold {
namespace {

struct Subjects {
  Axis axis = Axis::kRows;
  std::vector<Position> positions;
};

Position FindTerm(const Snapshot& snapshot, const std::string& word) {
  // A code such as ERR-1042 gives its parts too; the term of the longest stretch is the whole.
  std::string whole = word;
  size_t longest = 0;
  ThreadAnalyzer(snapshot.store().language())
      .ForEachTerm(word, [&](std::string_view term, std::string_view part) {
        if (part.size() > longest) std::tie(whole, longest) = std::pair(term, part.size());
      });
  if (word.find(' ') != std::string::npos) throw UsageError("--term takes one word: use search");
  for (const std::string& term : {whole, word}) {
    if (const std::optional<Position> position = snapshot.FindPlaced(term)) return *position;
  }
  throw NotFoundError("no document has the term \"{}\"{}", word,
                      longest == 0 ? ", which is a stop word" : "");
}

Subjects FindSubjects(const Snapshot& snapshot, const SimilarOptions& options,
                      const Context& context) {
  const Kind kind = snapshot.kind();
  if (options.all) {
    const Axis axis = AxisOf(kind, options.of);
    return {axis, snapshot.Positions(axis)};
  }
  if (options.title) {
    const Axis axis = AxisOf(kind, std::nullopt);
    return {axis, {ResolveTitle(snapshot, axis, *options.title, context)}};
  }
  if (options.term) return {AxisOf(kind, SideName::kTerms), {FindTerm(snapshot, *options.term)}};
  for (const auto& [id, side] :
       {std::pair(&options.item, SideName::kItems), std::pair(&options.user, SideName::kUsers),
        std::pair(&options.doc, SideName::kDocs), std::pair(&options.row, SideName::kRows),
        std::pair(&options.column, SideName::kColumns)}) {
    if (!*id) continue;
    const Axis axis = AxisOf(kind, side);
    if (const auto position = snapshot.Find(axis, **id)) return {axis, {*position}};
    const bool titled = side == SideName::kItems || side == SideName::kDocs;
    throw NotFoundError("no {} has the id \"{}\"{}", Noun(kind, axis), **id,
                        titled ? "; to go by title, use --title" : "");
  }
  throw UsageError(
      "say what to compare with, such as --item, --title, --user, --doc, --term, --row or "
      "--column");
}

// A row's score is shared among its entries. A column's is all its own.
void AddShares(const Snapshot& snapshot, Axis axis, Position position, Measure measure,
               Question& question) {
  const LiveModel& live = snapshot.live();
  const Space& space = live.space(axis);
  std::vector<Cell> history;
  if (axis == Axis::kRows) history = snapshot.ReadHistory(position);
  question.sources = axis == Axis::kRows ? PositionsOf(history) : std::vector{position};
  question.shares = [&live, &space, axis, measure, history, request = question.request,
                     width = question.sources.size()](std::span<const Position> results) {
    Matrix<float> shares(results.size(), width);
    for (size_t i = 0; i < results.size(); ++i) {
      if (axis == Axis::kColumns) {
        shares(i, 0) = Score(space, measure, request, results[i]);
        continue;
      }
      const float scale =
          measure == Measure::kSimilarity ? request.scale * space.Scale(results[i]) : 1;
      std::ranges::transform(
          live.folder().RowShares(live.space(Axis::kColumns), history, space.Embedding(results[i])),
          shares.Row(i).begin(), [&](float share) { return share * scale; });
    }
    return shares;
  };
}

Question AskForNeighbours(const Snapshot& snapshot, Axis axis, Position position, Measure measure) {
  const LiveModel& live = snapshot.live();
  const Model& model = live.model();
  const Space& space = live.space(axis);
  Question question{.answer = {.query = std::string(live.names(axis).Id(position)),
                               .title = snapshot.TitleOf(axis, position)},
                    .request = {.excluded = {position}}};
  const std::string_view noun = Noun(model.kind, axis);
  const bool placed = snapshot.IsPlaced(axis, position);
  const bool aimless = placed && measure == Measure::kSimilarity && space.Scale(position) == 0;
  if (!placed || aimless) {
    if (HasUsers(model.kind) && axis == Axis::kColumns) {
      question.answer.basis = Basis::kContent;
      question.request.query.bonus = live.ContentNeighbours(position);
      question.request.min_score = std::numeric_limits<float>::min();
      question.lists_unplaced = true;
      if (question.request.query.bonus.values.size() > 1) return question;
    }
    question.answer.reason = fmt::format(
        "the {} {}", noun, placed ? "lies along none of the model's dimensions" : "has no entries");
    return question;
  }
  const std::span<const float> embedding = space.Embedding(position);
  question.request.query.dense.assign(embedding.begin(), embedding.end());
  question.request.scale = space.Scale(position);
  if (measure == Measure::kEmbedding) {
    question.unit = model.spectral.unit * model.spectral.unit;
    if (model.summary.method == Method::kSvd) {
      const double length = space.Traits(position)[kLengthTrait] * model.spectral.unit;
      question.answer.error_bound = model.spectral.spectral_bound * length;
    }
  }
  return question;
}

Question AskAboutVector(const Snapshot& snapshot, const SimilarOptions& options, Measure measure,
                        const Context& context) {
  const Model& model = snapshot.model();
  if (model.summary.method != Method::kSvd) {
    throw UsageError("--vector needs a model built with --method svd");
  }
  const std::string path = options.vector_values ? "vector" : options.vector;
  const std::vector<double> values =
      options.vector_values ? *options.vector_values : ReadVector(path, context);
  const std::vector<Position> columns = snapshot.Positions(Axis::kColumns);
  if (values.size() != columns.size()) {
    throw InputError("{}: has {} numbers, but the index has {} {}s", path, values.size(),
                     columns.size(), Noun(model.kind, Axis::kColumns));
  }
  std::vector<Cell> cells;
  for (size_t j = 0; j < values.size(); ++j) {
    if (values[j] != 0 && snapshot.IsPlaced(Axis::kColumns, columns[j])) {
      cells.push_back({columns[j], values[j]});
    }
  }
  std::ranges::sort(cells, {}, &Cell::position);
  FoldedVector folded = FoldVector(model, snapshot.live().space(Axis::kColumns), cells,
                                   measure == Measure::kSimilarity);
  Question question{.answer = {.query = path},
                    .request = {.query = std::move(folded.query), .scale = folded.scale}};
  if (measure == Measure::kEmbedding) {
    question.unit = folded.unit;
    question.answer.error_bound = model.spectral.spectral_bound * folded.length;
  }
  return question;
}

}  // namespace

void Similar(const Snapshot& snapshot, const SimilarOptions& options, const Context& context,
             const AnswerSink& sink) {
  CheckOptions(options);
  const bool vector = !options.vector.empty() || options.vector_values;
  int subjects_given = int{vector} + int{options.all};
  for (const auto* subject : {&options.item, &options.title, &options.user, &options.doc,
                              &options.term, &options.row, &options.column}) {
    subjects_given += int{subject->has_value()};
  }
  if (subjects_given > 1) throw UsageError("give only one thing to compare with");
  if (options.of && !options.all) throw UsageError("--of goes with --all");
  const Metric metric = options.metric.value_or(vector ? Metric::kDot : Metric::kCosine);
  const Measure measure = metric == Metric::kDot ? Measure::kEmbedding : Measure::kSimilarity;

  if (vector) {
    const auto ask = [&](size_t /*index*/) {
      return AskAboutVector(snapshot, options, measure, context);
    };
    return AnswerQuestions(snapshot, {Axis::kRows, measure, 1, ask}, options.list, context, sink);
  }
  const Subjects subjects = FindSubjects(snapshot, options, context);
  const auto ask = [&](size_t index) {
    const Position position = subjects.positions[index];
    Question question = AskForNeighbours(snapshot, subjects.axis, position, measure);
    if (options.list.explain) AddShares(snapshot, subjects.axis, position, measure, question);
    return question;
  };
  AnswerQuestions(snapshot, {subjects.axis, measure, subjects.positions.size(), ask}, options.list,
                  context, sink);
}

}  // namespace rankfold
