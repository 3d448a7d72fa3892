// The explorer's page, and the routes that it needs beside the queries.
#include "api/history.h"
#include "api/map.h"
#include "tools/server/verb_route.h"
#include "tools/web/assets.h"

namespace rankfold {
namespace {

// The page may load and call only this server, and cannot turn a string into markup.
constexpr std::string_view kPageHeaders =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n";

Response AssetResponse(const Request& request) {
  std::string_view name = request.path;
  name = name == "/" ? "index.html" : name.substr(name.rfind('/') + 1);
  for (const Asset& asset : WebAssets()) {
    if (asset.name != name) continue;
    return {200, std::string(asset.body), asset.content_type, std::string(kPageHeaders)};
  }
  throw NotFoundError("the explorer has no such file");
}

}  // namespace

std::vector<Route> ExplorerRoutes(Daemon& daemon) {
  const auto map = [&daemon](const Request& request) {
    const auto options = ReadOptionsOf<MapOptions>(request);
    return AnswerOnce(daemon, request, [&](const Snapshot& snapshot) {
      return ToJson(MapCatalog(snapshot, options)) + '\n';
    });
  };
  return {
      Described<MapOptions, CatalogMap>(
          {.method = "GET",
           .path = "/v1/map",
           .summary = "Items, documents or rows in the plane, similar ones close",
           .lane = Lane::kSlow,
           .respond = map}),
      VerbRoute<HistoryOptions>(
          {.method = "GET", .path = "/v1/users/{user}", .summary = "A user's history"},
          [&](const HistoryOptions& options) {
            return ReadUserHistory(*daemon.index.directory().View(), options);
          }),
  };
}

std::vector<Route> PageRoutes() {
  std::vector<Route> routes;
  for (const std::string_view path : {"/", "/assets/{name}"}) {
    routes.push_back({.method = "GET",
                      .path = path,
                      .permission = Permission::kPublic,
                      .lane = Lane::kInstant,
                      .respond = AssetResponse});
  }
  return routes;
}

}  // namespace rankfold
