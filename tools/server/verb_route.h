// Makes a route of a verb: a function from options to a result.
#pragma once

#include <utility>
#include <vector>

#include "api/json.h"
#include "tools/server/parameters.h"
#include "tools/server/route.h"
#include "tools/server/schema.h"

namespace rankfold {

struct NoOptions {
  static void Fields(auto& /*self*/, auto&& /*visit*/) {}
};

// Binding takes longer than reading a request, so each thread binds once.
template <HasFields Options>
struct BoundOptions {
  Options values;
  std::vector<Option> options = BindRemoteOptions(values);

  static BoundOptions& OfThread() {
    thread_local BoundOptions bound;
    return bound;
  }
};

// The options of each query of a batch, or of the only one.
template <HasFields Options>
std::vector<Options> ReadQueries(const Request& request) {
  BoundOptions<Options>& bound = BoundOptions<Options>::OfThread();
  bound.values = {};
  std::vector<Options> queries;
  ReadParameters(request, request.route->path, bound.options,
                 [&] { queries.push_back(std::exchange(bound.values, {})); });
  return queries;
}

template <HasFields Options>
Options ReadOptionsOf(const Request& request) {
  if (IsBatch(request)) throw UsageError("this route takes one JSON object, not an array");
  return std::move(ReadQueries<Options>(request)[0]);
}

template <class Result>
Response JsonResponse(const Result& result, int status = 200) {
  return {status, ToJson(result) + '\n'};
}

// Fills in what the OpenAPI document says of `route`.
template <HasFields Options, class Result>
Route Described(Route route) {
  route.options = BoundOptions<Options>::OfThread().options;
  route.reply_schema = SchemaOf<Result>();
  return route;
}

template <HasFields Options, class Verb>
Route VerbRoute(Route route, Verb verb) {
  route.respond = [verb](const Request& request) {
    return JsonResponse(verb(ReadOptionsOf<Options>(request)));
  };
  return Described<Options, std::invoke_result_t<Verb, Options>>(std::move(route));
}

}  // namespace rankfold
