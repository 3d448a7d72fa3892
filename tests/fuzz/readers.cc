// A libFuzzer target for each reader, chosen by RANKFOLD_FUZZ. A reader may refuse its input; it
// may not crash, hang, or hand over anything that is not valid.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "storage/formats/entries.h"
#include "storage/formats/json_body.h"
#include "storage/formats/lists.h"
#include "storage/formats/markup.h"
#include "storage/formats/records.h"
#include "storage/formats/table_reader.h"

namespace rankfold {
namespace {

struct Trial {
  std::string_view bytes;
  std::string path;  // of a file that holds them
  ReadOptions options;
  Context context = {.threads = 1};
};

void RequireValid(const auto& data) {
  try {
    Validate(data);
  } catch (const InputError& error) {
    std::fprintf(stderr, "a reader handed over bad data: %s\n", error.what());
    std::abort();
  }
}

void TryEntries(const Trial& trial, Kind kind) {
  int batches = 0;
  ReadEntries(trial.path, kind, trial.options, trial.context, [&](const EntryBatch& batch) {
    RequireValid(batch);
    // A few bytes may rightly declare millions of rows.
    if (++batches > 2) throw Cancelled("enough");
  });
}

void TryTable(const Trial& trial) {
  TableReader table(trial.path, trial.options.table, trial.context);
  std::vector<size_t> columns;
  for (size_t column = 0; column < table.names().size(); ++column) {
    if (table.HoldsNumbers(column)) columns.push_back(column);
  }
  std::vector<double> row(columns.size());
  table.ForEachRow([&] { table.ReadNumbers(columns, row); });
}

using Step = void (*)(const Trial&);

const std::map<std::string, std::vector<Step>>& Targets() {
  static const std::map<std::string, std::vector<Step>> targets = {
      {"entries",
       {[](const Trial& t) { TryEntries(t, Kind::kRatings); },
        [](const Trial& t) { TryEntries(t, Kind::kEvents); }}},
      {"matrix", {[](const Trial& t) { TryEntries(t, Kind::kMatrix); }, TryTable}},
      {"records",
       {[](const Trial& t) { ReadItems(t.path, t.options, t.context, RequireValid<Record>); },
        [](const Trial& t) {
          ReadDocuments({t.path}, t.options, t.context, RequireValid<Record>);
        }}},
      {"pages",
       {[](const Trial& t) { ReduceHtml(t.bytes); },
        [](const Trial& t) { ReduceMarkdown(t.bytes); }}},
      {"lists",
       {[](const Trial& t) { ReadIds(t.path, Axis::kColumns, t.context); },
        [](const Trial& t) { ReadQueries(t.path, t.context); },
        [](const Trial& t) { ReadJudgements(t.path, t.context); },
        [](const Trial& t) { ReadVector(t.path, t.context); }}},
      {"bodies",
       {[](const Trial& t) { RequireValid(ParseEntries(t.bytes, Kind::kEvents)); },
        [](const Trial& t) { ParseRecords(t.bytes); }}},
  };
  return targets;
}

void Fuzz(std::string_view bytes) {
  static const char* const name = std::getenv("RANKFOLD_FUZZ");
  static const std::vector<Step>& steps = Targets().at(name != nullptr ? name : "entries");
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  Trial trial = {.bytes = bytes, .path = "/proc/self/fd/" + std::to_string(file)};
  trial.options.table.skip_bad_rows = bytes.size() % 2 == 0;
  for (const Step step : steps) {
    try {
      step(trial);
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace
}  // namespace rankfold

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  rankfold::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
