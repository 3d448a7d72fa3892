#include "tools/server/serve.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <filesystem>

#include "api/json.h"
#include "tools/server/answer_cache.h"
#include "tools/server/http_server.h"
#include "tools/server/limits.h"
#include "tools/server/metrics.h"
#include "tools/server/rebuilder.h"
#include "tools/server/router.h"

namespace rankfold {
namespace {

HttpSettings SettingsOf(const ServeOptions& options, const Context& context) {
  const auto time = [](double seconds) {
    return std::chrono::milliseconds(static_cast<int64_t>(1000 * seconds));
  };
  return {.host = options.host,
          .port = static_cast<uint16_t>(options.port),
          .workers = context.threads,
          .max_connections = static_cast<size_t>(options.max_connections),
          .max_body_bytes = static_cast<size_t>(options.max_body) << 20,
          .timeout = time(options.timeout),
          .idle_timeout = time(options.idle_timeout)};
}

}  // namespace

void Serve(const std::string& path, const ServeOptions& options, const Context& context,
           const std::function<void(const std::string&)>& on_listening) {
  CheckOptions(options);
  spdlog::set_pattern("%Y-%m-%dT%T.%eZ %l %v", spdlog::pattern_time_type::utc);
  // What is thrown from here is the command's error, and no line of the server's log.
  const absl::Cleanup plain_again = [] { spdlog::set_pattern("%v"); };
  const Access access(
      {options.host, IsLoopback(options.host), options.allow_host, options.read_only});
  HttpServer server(SettingsOf(options, context));

  if (!options.read_only) {
    const bool existed = std::filesystem::exists(path);
    IndexDirectory::Create(path);
    if (!existed) spdlog::info("made an empty index at {}", ToJson(path));
  }
  Index index(path, {.read_only = options.read_only, .patience = kPatience});
  index.GuardModels([](const std::string& problem) {
    spdlog::error("keeping the old model, since the new one is damaged: {}", ToJson(problem));
  });
  Rebuilder rebuilder(index, context.threads, options.read_only ? 0 : options.rebuild_after);
  Metrics metrics([&] { return server.connections(); });
  AnswerCache answers(static_cast<size_t>(options.cache) << 20);
  Daemon daemon{index, rebuilder, metrics, access, answers};
  Router router(daemon);

  spdlog::info("serving {} at {}", ToJson(path), server.url());
  on_listening(server.url());
  server.Run(router, [&] {
    if (!context.is_cancelled()) return false;
    spdlog::info("stopping");
    rebuilder.Stop();
    return true;
  });
}

}  // namespace rankfold
