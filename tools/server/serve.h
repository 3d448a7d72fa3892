// Serves an index over HTTP. docs/server.md is its manual.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/context.h"
#include "engine/base/fields.h"

namespace rankfold {

struct ServeOptions {
  std::string host = "127.0.0.1";
  int64_t port = 7420;
  bool read_only = false;
  std::vector<std::string> allow_host;
  std::optional<int64_t> rebuild_after;
  int64_t cache = 8;
  int64_t max_connections = 10'000;
  int64_t max_body = 16;
  double timeout = 30;
  double idle_timeout = 120;

  static void Fields(auto& self, auto&& visit) {
    visit(self.host, {.name = "host",
                      .help = "the address to listen on; beyond loopback it needs a key",
                      .value = "H"});
    visit(self.port,
          {.name = "port", .help = "0 takes any free one", .value = "P", .min = 0, .max = 65535});
    visit(self.read_only, {.name = "read_only", .help = "refuse writes, and build no models"});
    visit(self.allow_host, {.name = "allow_host",
                            .help = "a name by which a proxy's clients reach the server",
                            .value = "NAME"});
    visit(self.rebuild_after, {.name = "rebuild_after",
                               .help = "build a new model after this many changes; 0 for never "
                                       "(default: a tenth of the rows or columns)",
                               .value = "N",
                               .min = 0});
    visit(self.cache, {.name = "cache",
                       .help = "memory for the answers given since the last write",
                       .value = "MIB",
                       .min = 0,
                       .max = 1e6});
    visit(self.max_connections, {.name = "max_connections",
                                 .help = "how many may be open at once",
                                 .value = "N",
                                 .min = 1});
    visit(self.max_body, {.name = "max_body",
                          .help = "the largest request body",
                          .value = "MIB",
                          .min = 1,
                          .max = 1024});
    visit(self.timeout, {.name = "timeout",
                         .help = "how long a request may take to arrive, or a response to leave",
                         .value = "SECONDS",
                         .min = 0.1,
                         .max = 86400});
    visit(self.idle_timeout, {.name = "idle_timeout",
                              .help = "how long an unused connection stays open",
                              .value = "SECONDS",
                              .min = 0.1,
                              .max = 86400});
  }
};

// Makes an empty index at `path` if there is none. Calls `on_listening` with the server's URL, and
// returns once the context is cancelled and the requests under way are answered.
void Serve(const std::string& path, const ServeOptions& options, const Context& context,
           const std::function<void(const std::string& url)>& on_listening);

}  // namespace rankfold
