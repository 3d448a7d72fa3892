// The routes for whoever runs the server.
#include "api/info.h"
#include "tools/server/metrics.h"
#include "tools/server/rebuilder.h"
#include "tools/server/verb_route.h"

namespace rankfold {
namespace {

struct BuildRequest {
  bool wait = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.wait, {.name = "wait", .help = "answer once the new model is in use"});
  }
};

struct Health {
  std::string status = "ok";
  bool model = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.status, {.name = "status"});
    visit(self.model, {.name = "model"});
  }
};

Response StartBuild(Daemon& daemon, const Request& request) {
  const bool wait = ReadOptionsOf<BuildRequest>(request).wait;
  return JsonResponse(daemon.rebuilder.RequestBuild(wait), wait ? 200 : 202);
}

// It needs no key, so the cause of a failure goes to the log alone.
Response CheckHealth(const Daemon& daemon) {
  const IndexWatch watch = daemon.rebuilder.watch();
  if (!watch.readable) throw HttpError(503, "unhealthy", "the index cannot be read: see the log");
  return JsonResponse(Health{.model = watch.model_time.has_value()});
}

}  // namespace

std::vector<Route> OperationRoutes(Daemon& daemon) {
  constexpr std::string_view kMetricsType = "text/plain; version=0.0.4; charset=utf-8";
  const auto metrics = [&daemon, kMetricsType](const Request& /*request*/) {
    return Response{200, daemon.metrics.Text(daemon.rebuilder), kMetricsType};
  };
  return {
      VerbRoute<NoOptions>({.method = "GET",
                            .path = "/v1/info",
                            .summary = "What the index holds, and what its model is",
                            .lane = Lane::kSlow},
                           [&](NoOptions /*none*/) { return Info(daemon.index); }),
      Described<BuildRequest, BuildStatus>(
          {.method = "POST",
           .path = "/v1/build",
           .summary = "Build a new model in the background, with the options of the current one",
           .permission = Permission::kWrite,
           .lane = Lane::kSlow,
           .respond = [&](const Request& request) { return StartBuild(daemon, request); },
           .statuses = {200, 202}}),
      VerbRoute<NoOptions>({.method = "GET",
                            .path = "/v1/build",
                            .summary = "Whether a build is running, and how the last one ended",
                            .lane = Lane::kInstant},
                           [&](NoOptions /*none*/) { return daemon.rebuilder.status(); }),
      Described<NoOptions, Health>(
          {.method = "GET",
           .path = "/healthz",
           .summary = "Whether the server is up and can read its index",
           .permission = Permission::kPublic,
           .lane = Lane::kInstant,
           .respond = [&](const Request& /*request*/) { return CheckHealth(daemon); }}),
      Described<NoOptions, std::string>({.method = "GET",
                                         .path = "/metrics",
                                         .summary = "Metrics for Prometheus",
                                         .lane = Lane::kInstant,
                                         .respond = metrics,
                                         .reply_type = "text/plain"}),
  };
}

}  // namespace rankfold
