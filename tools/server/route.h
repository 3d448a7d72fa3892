// What a route is, and the list of them all. Dispatch and the OpenAPI document both come from it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/index.h"
#include "tools/common/option.h"
#include "tools/server/access.h"
#include "tools/server/message.h"

namespace rankfold {

class AnswerCache;
class Metrics;
class Rebuilder;

// What the routes work on. All of it is safe to share between threads.
struct Daemon {
  Index& index;
  Rebuilder& rebuilder;
  Metrics& metrics;
  const Access& access;
  AnswerCache& answers;
  Context context{.threads = 1};
};

struct Route {
  std::string_view method;
  std::string_view path;  // an id in it is named after the option that it sets: "/v1/users/{user}"
  std::string_view summary;
  Permission permission = Permission::kQuery;
  Lane lane = Lane::kQuick;
  std::function<Response(const Request&)> respond;

  // For the OpenAPI document.
  std::vector<Option> options;  // to describe, never to set; a POST takes them as JSON
  bool takes_batch = false;
  std::string data_schema;  // of one element of a write's body
  std::string reply_schema;
  std::string_view reply_type = kJsonType;
  std::vector<int> statuses = {200};
};

// ErrorResponse, with the flags that the message names spelt as the route's parameters.
Response RouteErrorResponse(const Error& error, const Route& route);

// The JSON that `compute` makes of the latest snapshot, or made already for the same request.
Response AnswerOnce(Daemon& daemon, const Request& request,
                    const std::function<std::string(const Snapshot&)>& compute);

std::vector<Route> QueryRoutes(Daemon& daemon);
std::vector<Route> WriteRoutes(Daemon& daemon);
std::vector<Route> OperationRoutes(Daemon& daemon);
std::vector<Route> ExplorerRoutes(Daemon& daemon);
// The explorer's own files, which are no part of the API.
std::vector<Route> PageRoutes();

std::string OpenApiDocument(std::span<const Route> routes, bool needs_key);

}  // namespace rankfold
