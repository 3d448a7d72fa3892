// The commands that make a model and say what it is.
#include "api/build.h"
#include "api/evaluate.h"
#include "api/info.h"
#include "engine/base/error.h"
#include "tools/cli/command.h"
#include "tools/cli/reports.h"

namespace rankfold {
namespace {

void RunBuild(BuildOptions& options, Call& call) {
  Index index(call.arguments[0]);
  call.output.Print(Build(index, options, call.context), BuildReport);
}

void RunInfo(Call& call) {
  const IndexInfo info = Info(Index(call.arguments[0]));
  call.output.Print(info);
  call.output.Flush();
  if (info.damage) throw CorruptionError("{}: {}", call.arguments[0], *info.damage);
}

void RunEvaluate(EvaluateOptions& options, Call& call) {
  call.output.Print(Evaluate(Index(call.arguments[0]), options, call.context), EvaluationReport);
}

}  // namespace

CommandGroup ModelCommands() {
  return {
      "Model",
      {
          Command({.name = "build",
                   .arguments = "INDEX",
                   .summary = "fit a model to the stored data",
                   .details = "It needs no flags. Queries and writes go on meanwhile, and if it "
                              "is interrupted the index is as it was.",
                   .examples = "build films\n"
                               "build films --method svd --rank 64\n"
                               "build films --config configs/build.toml"},
                  RunBuild),
          Command({.name = "info",
                   .arguments = "INDEX",
                   .summary = "show what an index holds, and what its model is",
                   .examples = "info films\n"
                               "info films --format json"},
                  RunInfo),
          Command({.name = "evaluate",
                   .arguments = "INDEX",
                   .summary = "score the answers on held-out data, beside a baseline",
                   .details = "Without a test file, it holds out part of the stored data. The "
                              "index is not changed.",
                   .examples = "evaluate films\n"
                               "evaluate films --test test.csv --liked 4\n"
                               "evaluate papers --queries queries.tsv --qrels qrels.txt",
                   .without = "id_column title_column text_column tags_column lines id_prefix "
                              "include ignore"},
                  RunEvaluate),
      }};
}

}  // namespace rankfold
