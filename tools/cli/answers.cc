#include "tools/cli/answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tools/cli/cell_text.h"

namespace rankfold {
namespace {

std::string_view FallbackLabel(Basis basis) {
  if (basis == Basis::kContent)
    return "from titles and tags, as there are no interactions to go by";
  return "the same for everyone, as there is no history to go by";
}

std::string ShareName(const Share& share) {
  return share.title.value_or(share.id.value_or("everything else"));
}

// Enough to show four digits of the largest score, so that one list's points line up.
int ScoreDecimals(const Answer& answer) {
  double largest = 0;
  for (const Hit& hit : answer.results) largest = std::max(largest, std::abs(hit.score));
  if (largest == 0) return 4;
  return std::clamp(3 - static_cast<int>(std::floor(std::log10(largest))), 1, 24);
}

// What a table or a row of CSV has no column for.
std::vector<std::string> RemarksOn(const Answer& answer) {
  std::vector<std::string> remarks;
  if (answer.ignored && !answer.ignored->empty()) {
    remarks.push_back(fmt::format("ignored, as the model does not know them: {}",
                                  fmt::join(*answer.ignored, ", ")));
  }
  if (answer.error_bound) remarks.push_back("error bound: " + RoundedText(*answer.error_bound));
  if (answer.reason) remarks.push_back("no results: " + *answer.reason);
  return remarks;
}

void AppendAnswerTable(std::string& out, const Answer& answer, const AnswerLayout& layout) {
  if (layout.is_batch) {
    out += PrintableText(answer.title ? answer.query + "  " + *answer.title : answer.query) + '\n';
  }
  const size_t indent = layout.is_batch ? 2 : 0;
  std::vector<std::string> remarks = RemarksOn(answer);
  if (answer.results.empty() && !answer.reason) remarks.emplace_back("no results");
  if (answer.basis != Basis::kModel) {
    remarks.push_back(
        fmt::format("basis: {} ({})", NameOf(answer.basis), FallbackLabel(answer.basis)));
  }
  for (const std::string& remark : remarks) out.append(indent, ' ') += PrintableText(remark) + '\n';

  const int decimals = ScoreDecimals(answer);
  TextTable table({"#", "score", "id", "title"});
  for (const Hit& hit : answer.results) {
    std::vector<std::string> lines;
    if (hit.snippet) lines = WrapText(PrintableText(*hit.snippet), 88);
    for (size_t i = 0; hit.explanation && i < hit.explanation->size(); ++i) {
      const Share& share = (*hit.explanation)[i];
      lines.push_back(fmt::format("  {:+.{}f}  {}", share.share, decimals, ShareName(share)));
    }
    table.Add({{std::to_string(layout.offset + table.size() + 1), true},
               {fmt::format("{:.{}f}", hit.score, decimals), true},
               {hit.id},
               {hit.title.value_or("")}},
              std::move(lines));
  }
  table.MoveTo(out, indent);
  if (layout.is_batch) out += '\n';
}

std::string ExplanationText(const Hit& hit) {
  std::string text;
  for (size_t i = 0; hit.explanation && i < hit.explanation->size(); ++i) {
    const Share& share = (*hit.explanation)[i];
    text +=
        fmt::format("{}{}: {}", i == 0 ? "" : " | ", ShareName(share), RoundedText(share.share));
  }
  return text;
}

void PrintAnswerCsv(Output& output, const Answer& answer, const AnswerLayout& layout) {
  size_t rank = layout.offset;
  for (const Hit& hit : answer.results) {
    std::string& out = output.Text();
    output.AppendCsv(answer.query);
    out.append(",").append(std::to_string(++rank)) += ',';
    output.AppendCsv(hit.id);
    out += ',';
    AppendJsonNumber(out, hit.score);
    out += ',';
    if (hit.title) output.AppendCsv(*hit.title);
    out.append(",").append(NameOf(answer.basis));
    if (layout.has_snippets) {
      out += ',';
      output.AppendCsv(hit.snippet.value_or(""));
    }
    if (layout.has_explanations) {
      out += ',';
      output.AppendCsv(ExplanationText(hit));
    }
    out += '\n';
  }
}

const std::string& TrecId(const std::string& id) {
  if (std::any_of(id.begin(), id.end(),
                  [](char byte) { return static_cast<uint8_t>(byte) <= ' '; })) {
    throw InputError("--format trec has no room for the space in the id '{}'; use csv or json", id);
  }
  return id;
}

// A lone query has no id, and is called 1. The last column names the run, and so any fallback.
void AppendAnswerTrec(std::string& out, const Answer& answer, const AnswerLayout& layout) {
  const std::string query = layout.is_batch ? TrecId(answer.query) : "1";
  const std::string run =
      answer.basis == Basis::kModel ? "rankfold" : fmt::format("rankfold-{}", NameOf(answer.basis));
  size_t rank = layout.offset;
  for (const Hit& hit : answer.results) {
    fmt::format_to(std::back_inserter(out), "{} Q0 {} {} {} {}\n", query, TrecId(hit.id), ++rank,
                   hit.score, run);
  }
}

void PrintAnswer(Call& call, const Answer& answer, const AnswerLayout& layout) {
  Output& output = call.output;
  switch (output.format()) {
    case OutputFormat::kJson:
      return output.PrintJson(answer);
    case OutputFormat::kTable:
      return AppendAnswerTable(output.Text(), answer, layout);
    case OutputFormat::kCsv:
      PrintAnswerCsv(output, answer, layout);
      break;
    case OutputFormat::kTrec:
      AppendAnswerTrec(output.Text(), answer, layout);
      break;
  }
  for (const std::string& remark : RemarksOn(answer)) {
    call.context.Notice(layout.is_batch ? answer.query + ": " + remark : remark);
  }
}

}  // namespace

AnswerSink AnswerPrinter(Call& call, const AnswerLayout& layout) {
  if (call.output.format() == OutputFormat::kCsv) {
    call.output.Text() +=
        fmt::format("query,rank,id,score,title,basis{}{}\n", layout.has_snippets ? ",snippet" : "",
                    layout.has_explanations ? ",explanation" : "");
  }
  return [&call, layout](const Answer& answer) { PrintAnswer(call, answer, layout); };
}

}  // namespace rankfold
