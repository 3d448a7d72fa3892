// The command that answers over HTTP.
#include "tools/server/serve.h"

#include "tools/cli/command.h"

namespace rankfold {
namespace {

struct Listening {
  std::string url;

  static void Fields(auto& self, auto&& visit) { visit(self.url, {.name = "url"}); }
};

void RunServe(ServeOptions& options, Call& call) {
  Serve(call.arguments[0], options, call.context, [&](const std::string& url) {
    call.output.Print(Listening{url});
    call.output.Flush();
  });
}

}  // namespace

CommandGroup ServerCommands() {
  return {"Server",
          {Command({.name = "serve",
                    .arguments = "INDEX",
                    .summary = "answer queries and take writes over HTTP, with a page to explore",
                    .details = "It makes an empty index if there is none, and builds a new model "
                               "when enough has changed. With RANKFOLD_API_KEY set, requests need "
                               "that key; RANKFOLD_QUERY_KEY is a second one that cannot write.",
                    .examples = "serve films\n"
                                "serve backups/films --read-only --port 7421\n"
                                "serve films --config configs/serve.toml"},
                   RunServe)}};
}

}  // namespace rankfold
