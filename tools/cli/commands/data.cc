// The commands that put data into an index and take it out.
#include "api/delete.h"
#include "api/export.h"
#include "api/export_factors.h"
#include "api/index.h"
#include "api/ingest.h"
#include "tools/cli/command.h"
#include "tools/cli/reports.h"

namespace rankfold {
namespace {

template <IngestKind Which>
void RunIngest(IngestOptions& options, Call& call) {
  const std::vector<std::string> paths(call.arguments.begin() + 1, call.arguments.end());
  call.output.Print(Ingest(call.arguments[0], Which, paths, options, call.context), IngestReport);
}

void RunDelete(DeleteOptions& options, Call& call) {
  Index index(call.arguments[0]);
  const DeleteResult result = Delete(index, options, call.context);
  index.SaveOverlay(call.context);
  call.output.Print(result);
}

struct ExportOptions {
  std::string output;

  static void Fields(auto& self, auto&& visit) {
    visit(self.output,
          {.name = "output",
           .help = "the file for data, or - for standard output; the folder for factors",
           .value = "PATH"});
  }
};

void RunExport(ExportOptions& options, Call& call) {
  const std::string& what = call.arguments[1];
  if (what != "data" && what != "factors") {
    throw UsageError("cannot export '{}'; usage: rankfold export INDEX data|factors", what);
  }
  if (options.output.empty()) throw UsageError("say where to write the {} with --output", what);
  if (what == "factors" && options.output == "-") {
    throw UsageError("factors are several files, so --output must name a folder");
  }
  Index index(call.arguments[0]);
  if (what == "factors") {
    call.output.Print(ExportFactors(index, options.output, call.context));
    return;
  }
  if (options.output == "-") {
    const auto print = [&](std::string_view lines) { call.output.Text() += lines; };
    StreamData(index, print, call.context);
    return;
  }
  call.output.Print(ExportData(index, options.output, call.context));
}

}  // namespace

CommandGroup DataCommands() {
  return {
      "Data",
      {
          Command({.name = "ingest ratings",
                   .arguments = "INDEX FILE...",
                   .summary = "read users' scores for items",
                   .details = "Rows are user, item, rating and perhaps a time, as CSV or the like "
                              "or as JSON Lines. A later rating of the same pair replaces the "
                              "earlier. A file may be - or compressed; all of it lands, or none.",
                   .examples = "ingest ratings films ratings.csv\n"
                               "ingest ratings films export.csv --value-column stars --dry-run",
                   .without = "type_column event_weight id_column title_column text_column "
                              "tags_column lines id_prefix include ignore language sync"},
                  RunIngest<IngestKind::kRatings>),
          Command({.name = "ingest events",
                   .arguments = "INDEX FILE...",
                   .summary = "read plays, purchases or views",
                   .details = "Rows are user, item, and perhaps a count and a time. Counts add "
                              "up, but a file or an event that was read before counts once. A "
                              "file may be - or compressed; all of it lands, or none.",
                   .examples = "ingest events shop orders.csv.gz\n"
                               "ingest events shop log.csv --type-column action --event-weight "
                               "view=0.1 --event-weight buy=1",
                   .without = "id_column title_column text_column tags_column lines id_prefix "
                              "include ignore language sync"},
                  RunIngest<IngestKind::kEvents>),
          Command({.name = "ingest items",
                   .arguments = "INDEX FILE...",
                   .summary = "read the titles, tags and availability of items",
                   .details = "Only the fields that a file has are changed. An item that is not "
                              "available is in no list.",
                   .examples = "ingest items films movies.csv\n"
                               "ingest items shop products.csv --id-column sku --title-column name",
                   .without = "user_column value_column time_column type_column event_weight "
                              "time_format lines id_prefix include ignore language sync"},
                  RunIngest<IngestKind::kItems>),
          Command({.name = "ingest text",
                   .arguments = "INDEX PATH...",
                   .summary = "read documents",
                   .details = "A path is a folder of text, Markdown and HTML files, one such file, "
                              "or JSON Lines or CSV with id, title, text and tags. A document "
                              "replaces the one with its id.",
                   .examples = "ingest text notes ~/notes --sync\n"
                               "ingest text papers corpus.jsonl\n"
                               "ingest text quotes citations.txt --lines --language french",
                   .without = "user_column item_column value_column time_column type_column "
                              "event_weight time_format"},
                  RunIngest<IngestKind::kText>),
          Command({.name = "ingest matrix",
                   .arguments = "INDEX FILE...",
                   .summary = "read a matrix of numbers",
                   .details = "It takes Matrix Market, svmlight, numeric CSV and .npy.",
                   .examples = "ingest matrix graph web.mtx\n"
                               "ingest matrix samples samples.csv --id-column name --replace",
                   .without = "user_column item_column value_column time_column type_column "
                              "event_weight time_format title_column text_column tags_column "
                              "lines id_prefix include ignore language sync"},
                  RunIngest<IngestKind::kMatrix>),
          Command({.name = "delete",
                   .arguments = "INDEX",
                   .summary = "take users, items or documents out of every answer",
                   .details = "It counts at once, and takes ids, never titles. To erase their "
                              "bytes from the files too, run purge afterwards.",
                   .examples = "delete films --user 42\n"
                               "delete films --user 42 --item 318\n"
                               "delete notes --doc notes/old.md"},
                  RunDelete),
          Command({.name = "export",
                   .arguments = "INDEX data|factors",
                   .summary = "write out the stored data, or the model's factors",
                   .details = "Data is JSON Lines that ingest reads back. Factors are U, S, V and "
                              "the centroid as NumPy files, with the ids in row order.",
                   .examples = "export films data --output films.jsonl\n"
                               "export films factors --output factors"},
                  RunExport),
      }};
}

}  // namespace rankfold
