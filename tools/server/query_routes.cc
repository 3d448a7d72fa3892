// The routes that ask the model.
#include "api/predict.h"
#include "api/recommend.h"
#include "api/search.h"
#include "api/similar.h"
#include "api/snapshot.h"
#include "api/titles.h"
#include "tools/server/answer_cache.h"
#include "tools/server/limits.h"
#include "tools/server/rebuilder.h"
#include "tools/server/verb_route.h"

namespace rankfold {
namespace {

// What the queries of one request ask for, taken together.
struct Demand {
  int64_t results = 0;
  int64_t costly_results = 0;
  size_t tastes = 0;
  size_t titles = 0;

  void Add(const ListOptions& list, bool snippets = false) {
    results += list.top;
    if (list.explain || snippets || list.diversity > 0) costly_results += list.offset + list.top;
  }
  void Add(const ProfileOptions& profile) {
    tastes += profile.like.size() + profile.dislike.size() + profile.rate.size();
    titles += profile.like_title.size() + profile.dislike_title.size();
  }
  void Add(const RecommendOptions& options) {
    Add(options.profile);
    Add(options.list);
  }
  void Add(const PredictOptions& options) { Add(options.profile); }
  void Add(const SimilarOptions& options) { Add(options.list); }
  void Add(const SearchOptions& options) { Add(options.list, options.snippets); }

  void Check() const {
    const auto limit = [](auto asked, auto most, std::string_view what) {
      if (asked > most) throw UsageError("a request may have {} {}, not {}", most, what, asked);
    };
    limit(results, kMaxResults, "results (top)");
    limit(costly_results, kMaxCostlyResults,
          "results (offset + top) with explain, snippets or diversity");
    limit(tastes, kMaxTastes, "items in like, dislike and rate");
    limit(titles, kMaxTitleLookups, "titles in like_title and dislike_title");
  }
};

template <class Options, class Result>
using QueryVerb = void (*)(const Snapshot&, const Options&, const Context&,
                           const std::function<void(const Result&)>&);

// A batch is answered from one snapshot. An unknown id or title fails only its own query, whose
// place the error takes.
void AppendBatch(std::string& out, const Route& route, size_t count,
                 const std::function<void(size_t)>& append) {
  out += '[';
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) out += ',';
    try {
      append(i);
    } catch (const NotFoundError& error) {
      out += RouteErrorResponse(error, route).body;
      out.pop_back();
    } catch (const InputError& error) {
      out += RouteErrorResponse(error, route).body;
      out.pop_back();
    } catch (const UsageError& error) {
      throw UsageError("query {}: {}", i + 1, error.what());
    }
  }
  out += ']';
}

template <class Options, class Result>
std::string AnswerQueries(const Snapshot& snapshot, const Request& request, const Context& context,
                          QueryVerb<Options, Result> verb) {
  const std::vector<Options> queries = ReadQueries<Options>(request);
  Demand demand;
  for (const Options& query : queries) demand.Add(query);
  demand.Check();
  std::string json;
  json.reserve(1000);
  const auto append = [&](size_t index) {
    verb(snapshot, queries[index], context,
         [&](const Result& result) { AppendJson(json, result); });
  };
  IsBatch(request) ? AppendBatch(json, *request.route, queries.size(), append) : append(0);
  json += '\n';
  return json;
}

template <class Options, class Result>
void AddQuery(std::vector<Route>& routes, Daemon& daemon, std::string_view path,
              std::string_view summary, QueryVerb<Options, Result> verb) {
  const auto respond = [&daemon, verb](const Request& request) {
    return AnswerOnce(daemon, request, [&](const Snapshot& snapshot) {
      return AnswerQueries(snapshot, request, daemon.context, verb);
    });
  };
  Route route = Described<Options, Result>(
      {.method = "GET", .path = path, .summary = summary, .respond = respond});
  routes.push_back(route);
  route.method = "POST";
  route.takes_batch = true;
  routes.push_back(std::move(route));
}

}  // namespace

Response AnswerOnce(Daemon& daemon, const Request& request,
                    const std::function<std::string(const Snapshot&)>& compute) {
  const std::shared_ptr<const Snapshot> snapshot = daemon.rebuilder.Ready();
  if (daemon.answers.is_off()) return {200, compute(*snapshot)};
  const uint64_t revision = snapshot->store().revision();
  // No URL holds a space.
  const std::string key = request.path + '?' + request.query + ' ' + request.body;
  if (std::optional<std::string> known = daemon.answers.Find(revision, key)) {
    return {200, std::move(*known)};
  }
  Response response{200, compute(*snapshot)};
  daemon.answers.Add(revision, key, response.body);
  return response;
}

std::vector<Route> QueryRoutes(Daemon& daemon) {
  std::vector<Route> routes;
  AddQuery(routes, daemon, "/v1/recommend", "The items that a user or a visitor would like next",
           Recommend);
  AddQuery(routes, daemon, "/v1/predict", "The rating that a user or a visitor would give an item",
           Predict);
  AddQuery(routes, daemon, "/v1/similar", "The nearest items, users, documents, terms or rows",
           Similar);
  AddQuery(routes, daemon, "/v1/search", "The documents that a text is about", Search);
  routes.push_back(VerbRoute<TitleOptions>(
      {.method = "GET", .path = "/v1/titles", .summary = "Items or documents by their titles"},
      [&](const TitleOptions& options) { return FindTitles(*daemon.rebuilder.Ready(), options); }));
  return routes;
}

}  // namespace rankfold
