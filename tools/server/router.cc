#include "tools/server/router.h"

#include <spdlog/spdlog.h>

#include "tools/server/metrics.h"
#include "tools/server/parameters.h"

namespace rankfold {
namespace {

// A query with a larger body is taken to be slow.
constexpr size_t kQuickBodyBytes = 4 << 10;

}  // namespace

Response RouteErrorResponse(const Error& error, const Route& route) {
  Response response = ErrorResponse(error);
  response.body = WithParameterNames(std::move(response.body), route.options);
  return response;
}

Router::Router(Daemon& daemon) : daemon_(daemon) {
  for (const auto list : {QueryRoutes, WriteRoutes, OperationRoutes, ExplorerRoutes}) {
    for (Route& route : list(daemon)) routes_.push_back(std::move(route));
  }
  const std::string document = OpenApiDocument(routes_, daemon.access.needs_key());
  routes_.push_back({.method = "GET",
                     .path = "/openapi.json",
                     .permission = Permission::kPublic,
                     .lane = Lane::kInstant,
                     .respond = [document](const Request& /*request*/) {
                       return Response{200, document};
                     }});
  for (Route& route : PageRoutes()) routes_.push_back(std::move(route));
  for (const Route& route : routes_) daemon.metrics.Declare(route);
}

const Route& Router::Match(const Request& request) const {
  const std::string_view method =
      request.method == "HEAD" ? std::string_view("GET") : request.method;
  std::string allowed;
  for (const Route& route : routes_) {
    if (!MatchesPath(route.path, request.path)) continue;
    if (route.method == method) return route;
    allowed.append(allowed.empty() ? "" : ", ").append(route.method);
  }
  if (allowed.empty()) {
    throw HttpError(404, "unknown_route", "there is no route {}: /openapi.json lists them",
                    request.path.substr(0, 100));
  }
  HttpError error(405, "wrong_method", "this route takes {}, not {}", allowed,
                  method.substr(0, 20));
  error.headers = "Allow: " + allowed + "\r\n";
  throw HttpError(error);
}

void Router::Admit(Request& request) {
  request.route = &Match(request);
  daemon_.access.Check(request, request.route->permission);
  if (request.has_body && request.route->method == "GET") {
    throw UsageError("a GET takes no body: put the parameters in the URL, or use POST");
  }
}

Lane Router::LaneOf(const Request& request) {
  const Lane lane = request.route->lane;
  const bool is_large = request.body.size() > kQuickBodyBytes || IsBatch(request);
  return lane == Lane::kQuick && is_large ? Lane::kSlow : lane;
}

Response Router::Respond(const Request& request) {
  daemon_.context.LimitBlasThreads();
  try {
    return request.route->respond(request);
  } catch (const Error& error) {
    return RouteErrorResponse(error, *request.route);
  }
}

// The log gets the route, never the URL or a header: those hold ids, searches and keys.
void Router::Record(const Request& request, const Response& response) {
  const std::chrono::duration<double> took = Clock::now() - request.received;
  daemon_.metrics.Count(request.route, response.status, took.count());
  const bool is_fault = response.status == 500;
  if (!is_fault && !spdlog::should_log(spdlog::level::debug)) return;
  const Route* route = request.route;
  spdlog::log(is_fault ? spdlog::level::err : spdlog::level::debug, "{} {} {} {:.2f} ms {}",
              route ? route->method : "-", route ? route->path : "-", response.status,
              1000 * took.count(),
              is_fault ? response.body.substr(0, response.body.size() - 1) : "");
}

}  // namespace rankfold
