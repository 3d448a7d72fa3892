// The commands that make a model and say what it is.
#include "api/build.h"
#include "api/evaluate.h"
#include "api/info.h"
#include "tools/cli/command.h"

namespace rankfold {
namespace {

void RunBuild(BuildOptions& options, Call& call) {
  Index index(call.arguments[0]);
  call.output.Print(Build(index, options, call.context));
}

void RunInfo(Call& call) { call.output.Print(Info(Index(call.arguments[0]))); }

// The model beside the baseline, then the other fields.
void AppendEvaluation(std::string& out, const Evaluation& evaluation) {
  Node rest = ToNode(evaluation, false);
  std::erase_if(rest.children, [](const Node& member) {
    return member.shape == Node::Shape::kGroup || member.name == "baseline_name";
  });
  const auto column = [](const Quality& quality) {
    std::vector<TableCell> cells;
    ForEachField(quality, [&](const std::optional<double>& value, const Field& /*field*/) {
      cells.push_back({value ? fmt::format("{:.4f}", *value) : "", true});
    });
    return cells;
  };
  const std::vector<TableCell> model = column(evaluation.model);
  const std::vector<TableCell> baseline = column(evaluation.baseline);
  const Node names = ToNode(evaluation.model, false);
  TextTable table({"", "model", evaluation.baseline_name});
  for (size_t i = 0; i < model.size(); ++i) {
    if (model[i].text.empty()) continue;
    table.Add({{std::string(names.children[i].name)}, model[i], baseline[i]});
  }
  table.MoveTo(out);
  AppendOutline(out += '\n', rest);
}

void RunEvaluate(EvaluateOptions& options, Call& call) {
  const Evaluation evaluation = Evaluate(Index(call.arguments[0]), options, call.context);
  if (call.output.format() == OutputFormat::kTable) {
    AppendEvaluation(call.output.Text(), evaluation);
  } else {
    call.output.Print(evaluation);
  }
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
