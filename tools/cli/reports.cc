#include "tools/cli/reports.h"

#include <fmt/format.h>

#include "tools/cli/cell_text.h"
#include "tools/cli/node.h"

namespace rankfold {
namespace {

constexpr size_t kMostFilesReported = 10;

// "1 rating", or "100,836 ratings".
std::string Counted(int64_t count, std::string_view noun) {
  const std::string plural = noun == "entry" ? "entries" : fmt::format("{}s", noun);
  return fmt::format("{} {}", fmt::group_digits(count), count == 1 ? noun : plural);
}

std::string_view RecordNoun(IngestKind kind) {
  constexpr std::array<std::string_view, 5> kNouns = {"rating", "event", "document", "entry",
                                                      "item"};
  return kNouns[static_cast<size_t>(kind)];
}

void AppendFileReport(std::string& out, const FileSummary& file, IngestKind kind) {
  std::string form = file.format;
  if (file.delimiter) form += fmt::format(", separated by {}", *file.delimiter);
  if (file.header) form += *file.header ? ", with a header" : ", without a header";
  TextTable table;
  const auto add = [&](std::string name, std::string value) {
    if (!value.empty()) table.Add({{std::move(name)}, {std::move(value)}});
  };
  add("columns", fmt::to_string(fmt::join(file.columns, ", ")));
  add("unused", fmt::to_string(fmt::join(file.unused_columns, ", ")));
  add("times", file.time_format.value_or(""));
  if (file.skipped_rows > 0) add("skipped", Counted(file.skipped_rows, "malformed row"));
  if (file.skipped_files > 0) add("skipped", Counted(file.skipped_files.value_or(0), "file"));
  out += PrintableText(fmt::format("{}: {} ({})", file.path == "-" ? "standard input" : file.path,
                                   Counted(file.rows, RecordNoun(kind)), form));
  table.MoveTo(out += '\n', 2);
}

// The counts that are not zero.
std::vector<std::string> IngestChanges(const IngestResult& result) {
  std::vector<std::string> changes;
  const auto add = [&](int64_t count, std::string_view what) {
    if (count > 0) changes.push_back(fmt::format("{} {}", fmt::group_digits(count), what));
  };
  const auto add_new = [&](int64_t count, Axis axis) {
    const Kind kind =
        result.kind == IngestKind::kItems ? Kind::kRatings : static_cast<Kind>(result.kind);
    if (count > 0) changes.push_back(Counted(count, fmt::format("new {}", Noun(kind, axis))));
  };
  add_new(result.new_rows, Axis::kRows);
  add_new(result.new_columns, Axis::kColumns);
  add(result.repeats, "repeated within the input");
  add(result.replaced, "replaced");
  add(result.added_to.value_or(0), "added to stored counts");
  add(result.older.value_or(0), "older than what is stored and ignored");
  add(result.unchanged.value_or(0), "unchanged");
  add(result.removed.value_or(0), "removed");
  if (result.already_ingested > 0) {
    changes.push_back(Counted(result.already_ingested.value_or(0), "file") +
                      " skipped as already ingested");
  }
  return changes;
}

}  // namespace

std::string IngestReport(const IngestResult& result) {
  std::string out;
  int64_t unlisted = 0;
  for (size_t i = 0; i < result.files.size(); ++i) {
    if (i < kMostFilesReported || result.dry_run || result.files[i].skipped_rows > 0) {
      AppendFileReport(out, result.files[i], result.kind);
    } else {
      ++unlisted;
    }
  }
  if (unlisted > 0) out += fmt::format("and {}\n", Counted(unlisted, "more file"));
  const std::vector<std::string> changes = IngestChanges(result);
  out += fmt::format("Read {}{}{}.\n", Counted(result.read, RecordNoun(result.kind)),
                     changes.empty() ? "" : ": ", fmt::join(changes, ", "));
  if (result.added_to > 0) {
    out +=
        "Events without times add up. If these are new totals, ingest them all with --replace.\n";
  }
  return result.dry_run ? out + "This was a dry run: nothing was stored.\n" : out;
}

std::string BuildReport(const BuildResult& result) {
  const ModelSummary& model = result.model;
  std::string out =
      fmt::format("Built a model of {} in {:.2f} s{}, by --method {}.\n",
                  Counted(static_cast<int64_t>(result.entries), "entry"), result.seconds,
                  model.processes > 1 ? fmt::format(" on {} processes", model.processes) : "",
                  NameOf(model.method));
  if (model.top_n) {
    out += DescribeBlend(*model.top_n);
  } else if (!model.singular_values.empty()) {
    out += fmt::format(
        "SVD: rank {}, weighting {}{}, solver {}.\n"
        "  Singular values {} down to {}; worst residual {:.1e}.\n",
        model.rank, NameOf(model.weighting), model.center ? ", centred" : "", NameOf(model.solver),
        RoundedText(model.singular_values.front()), RoundedText(model.singular_values.back()),
        model.worst_residual);
  }
  if (model.ratings) {
    out += fmt::format("Predicted ratings: {}.\n", Counted(model.ratings->factors, "factor"));
  }
  return out;
}

// The model beside the baseline, then the other fields.
std::string EvaluationReport(const Evaluation& evaluation) {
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
  std::string out;
  table.MoveTo(out);
  AppendOutline(out += '\n', rest);
  return out;
}

}  // namespace rankfold
