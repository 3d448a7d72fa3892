#include "api/listing.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "engine/query/diversity.h"
#include "engine/query/filter.h"
#include "storage/formats/lists.h"

namespace rankfold {
namespace {

// A float's worth of digits, so that a score prints as 0.93 and not as 0.9300000071525574.
double Shorten(double value) {
  const auto narrow = static_cast<float>(value);
  if (narrow != value) return value;
  std::array<char, 24> text;
  std::from_chars(text.data(), std::to_chars(text.begin(), text.end(), narrow).ptr, value);
  return value;
}

FilterRules RulesOf(const Snapshot& snapshot, Axis axis, const ListOptions& options,
                    const Context& context) {
  const auto add = [&](const std::vector<std::string>& ids, std::vector<Position>& positions) {
    for (const std::string& id : ids) {
      if (const auto position = snapshot.Find(axis, id)) positions.push_back(*position);
    }
  };
  FilterRules rules{
      .all_tags = options.tag, .any_tags = options.any_tag, .no_tags = options.exclude_tag};
  if (options.only || !options.only_file.empty()) rules.only.emplace();
  if (options.only) add(*options.only, *rules.only);
  if (!options.only_file.empty()) {
    const Axis column = HasUsers(snapshot.kind()) ? axis : Axis::kColumns;
    add(ReadIds(options.only_file, column, context), *rules.only);
  }
  add(options.exclude, rules.exclude);
  return rules;
}

class Lister {
 public:
  Lister(const Snapshot& snapshot, const Questions& questions, const ListOptions& options,
         const Context& context)
      : snapshot_(snapshot),
        questions_(questions),
        options_(options),
        names_(snapshot.live().names(questions.axis)),
        space_(snapshot.live().space(questions.axis)),
        filter_(names_, RulesOf(snapshot, questions.axis, options, context)),
        depth_(std::min<size_t>(options.offset + options.top, names_.size())),
        scan_context_{.threads = questions.count == 1 ? context.threads : 1} {}

  // As many questions as make a fast matrix product, unless their lists are very long.
  size_t BatchSize() const { return std::clamp<size_t>(100'000 / (depth_ + 1), 1, 128); }

  void AnswerBatch(size_t first, std::span<Answer> answers) const {
    std::vector<Question> batch(answers.size());
    std::vector<ScanRequest> requests;
    for (size_t i = 0; i < batch.size(); ++i) {
      batch[i] = questions_.ask(first + i);
      if (!batch[i].answer.reason) requests.push_back(RequestOf(batch[i]));
    }
    std::vector<std::vector<Scored>> lists = ListsFor(requests);
    auto list = lists.begin();
    for (size_t i = 0; i < batch.size(); ++i) {
      Answer& answer = batch[i].answer;
      if (!answer.reason) answer.results = HitsOf(batch[i], *list++);
      if (!answer.reason && answer.results.empty()) answer.reason = filter_.WhyEmpty();
      answers[i] = std::move(answer);
    }
  }

 private:
  std::vector<std::vector<Scored>> ListsFor(std::span<const ScanRequest> requests) const {
    if (!filter_.few()) return Scan(space_, names_, questions_.measure, requests, scan_context_);
    std::vector<std::vector<Scored>> lists;
    for (const ScanRequest& request : requests) {
      lists.push_back(ScanAmong(space_, names_, questions_.measure, request, *filter_.few()));
    }
    return lists;
  }

  ScanRequest RequestOf(Question& question) const {
    constexpr size_t kMostLeads = 512;
    ScanRequest request = std::move(question.request);
    request.top = options_.diversity > 0 ? std::max(depth_, kDiversityPool) : depth_;
    if (options_.min_score)
      request.min_score = static_cast<float>(*options_.min_score / question.unit);
    // The strongest neighbours are likely results, wherever they lie in the order of the scan.
    if (request.leads.empty() && !request.query.dense.empty() && request.top <= kMostLeads / 2) {
      for (const Scored& one : Greatest(request.query.bonus, 2 * request.top, request.excluded)) {
        request.leads.push_back(one.position);
      }
    }
    request.allows = [this, &question](Position position) {
      return filter_.Allows(position) &&
             (question.lists_unplaced || snapshot_.IsPlaced(questions_.axis, position));
    };
    return request;
  }

  std::vector<Hit> HitsOf(const Question& question, std::vector<Scored>& list) const {
    if (options_.diversity > 0) Diversify(space_, options_.diversity, depth_, list);
    std::vector<Hit> hits;
    std::vector<Position> positions;
    hits.reserve(list.size() - std::min<size_t>(options_.offset, list.size()));
    for (size_t i = options_.offset; i < std::min(depth_, list.size()); ++i) {
      const Position position = list[i].position;
      if (options_.explain) positions.push_back(position);
      hits.push_back({.id = std::string(names_.Id(position)),
                      .score = Shorten(list[i].score * question.unit),
                      .title = snapshot_.TitleOf(questions_.axis, position)});
      if (question.snippet) hits.back().snippet = question.snippet(position);
    }
    if (options_.explain) {
      const Matrix<float> shares =
          question.shares ? question.shares(positions) : Matrix<float>(hits.size(), 0);
      for (size_t i = 0; i < hits.size(); ++i) {
        hits[i].explanation = Explain(question, shares.Row(i), hits[i].score);
      }
    }
    return hits;
  }

  // The largest shares that raise the score, then the rest.
  std::vector<Share> Explain(const Question& question, std::span<const float> shares,
                             double score) const {
    constexpr size_t kNamedShares = 5;
    std::vector<size_t> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    const auto named = order.begin() + static_cast<ptrdiff_t>(std::min(kNamedShares, order.size()));
    std::partial_sort(order.begin(), named, order.end(), [&](size_t left, size_t right) {
      return std::tie(shares[right], left) < std::tie(shares[left], right);
    });
    std::vector<Share> explanation;
    for (auto source = order.begin(); source != named && shares[*source] > 0; ++source) {
      const Position column = question.sources[*source];
      explanation.push_back({.id = std::string(snapshot_.live().names(Axis::kColumns).Id(column)),
                             .title = snapshot_.TitleOf(Axis::kColumns, column),
                             .share = Shorten(shares[*source] * question.unit)});
      score -= explanation.back().share;
    }
    explanation.push_back({.rest = true, .share = score});
    return explanation;
  }

  const Snapshot& snapshot_;
  const Questions& questions_;
  const ListOptions& options_;
  const LiveNames& names_;
  const Space& space_;
  Filter filter_;
  size_t depth_;
  Context scan_context_;  // many questions share out the threads themselves
};

}  // namespace

std::vector<Position> PositionsOf(History history) {
  std::vector<Position> positions(history.size());
  std::ranges::transform(history, positions.begin(), &Cell::position);
  return positions;
}

void AnswerQuestions(const Snapshot& snapshot, const Questions& questions,
                     const ListOptions& options, const Context& context, const AnswerSink& sink) {
  constexpr size_t kBatchesPerThread = 8;
  context.LimitBlasThreads();
  const Lister lister(snapshot, questions, options, context);
  const size_t threads = context.threads;
  const size_t batch = std::min(lister.BatchSize(), questions.count / threads + 1);
  const size_t wave = batch * threads * kBatchesPerThread;
  std::vector<Answer> answers;
  for (size_t first = 0; first < questions.count; first += wave) {
    if (questions.count > wave) {
      context.Progress("answering",
                       static_cast<double>(first) / static_cast<double>(questions.count));
    }
    answers.resize(std::min(wave, questions.count - first));
    context.ParallelFor(answers.size(), batch, [&](size_t begin, size_t end, int /*thread*/) {
      lister.AnswerBatch(first + begin, std::span(answers).subspan(begin, end - begin));
    });
    for (const Answer& answer : answers) sink(answer);
  }
}

}  // namespace rankfold
