#include "storage/formats/lists.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "storage/formats/entries.h"
#include "storage/formats/json_rows.h"
#include "storage/formats/matrices.h"
#include "storage/formats/record_columns.h"

namespace rankfold {
namespace {

Column FindIdColumn(const Table& table, Axis axis) {
  const std::vector<Role> roles = axis == Axis::kRows
                                      ? std::vector{Role::kUser}
                                      : std::vector{Role::kItemId, Role::kItem, Role::kDocumentId};
  std::optional<std::pair<int, size_t>> best;
  for (const Role role : roles) {
    for (size_t column = 0; table.has_header() && column < table.names().size(); ++column) {
      const std::optional<int> rank = RankName(table.names()[column], role);
      if (rank && (!best || *rank < best->first)) best = {*rank, column};
    }
    if (best) return best->second;
  }
  return table.has_header() ? table.Find("id") : std::nullopt;
}

// An id may hold anything, so lines are split only under a header, or if they look like ratings.
bool StartsLikeIdTable(std::string_view text) {
  if (StartsLikeJson(text)) return true;
  std::string first(TakeLine(text).substr(0, kMaxIdBytes));
  if (first.find('\t') != std::string::npos || first.find("::") != std::string::npos) return true;
  size_t known = 0;
  size_t cells = 0;
  for (size_t start = 0; start <= first.size(); ++cells) {
    const size_t end = std::min(first.find_first_of(",;|", start), first.size());
    known += IsKnownName(first.substr(start, end - start)) ? 1 : 0;
    start = end + 1;
  }
  const bool rated = cells > 2 && LooksLikeNumber(first.substr(first.find_last_of(",;|") + 1));
  return rated || (cells > 1 && known > 0);
}

// Of the many names of columns, only these are not also likely ids.
bool IsHeaderOfIds(std::string_view line, Axis axis) {
  if (SameName(line, "id") || SameName(line, axis == Axis::kRows ? "user" : "item")) return true;
  const bool ends_in_id = line.size() > 2 && SameName(line.substr(line.size() - 2), "id");
  return (ends_in_id || SameName(line, "sku")) && IsKnownName(line);
}

void ForEachLine(Source& source, const std::function<void(std::string_view)>& visit) {
  for (std::string_view line; source.NextLine(line);) {
    if (line.find_first_not_of(" \t") != std::string_view::npos) visit(line);
  }
}

bool StartsLikeQueryTable(std::string_view text) {
  if (StartsLikeJson(text)) return true;
  const auto first_cell = [](std::string_view line) {
    const size_t mark = line.find_first_of("\t,;");
    return mark == std::string_view::npos ? "" : Unquote(line.substr(0, mark));
  };
  if (RankName(first_cell(text.substr(0, text.find_first_of("\r\n"))), Role::kQueryId)) return true;
  if (text.empty() || text.find('\t') != std::string_view::npos) return false;
  // With no header, it is one if each line starts with the like of "7," or "q7;".
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    const std::string_view id = first_cell(line);
    const bool numbered = id.find_first_of("0123456789") != std::string_view::npos;
    if (!line.empty() && (!numbered || id.find(' ') != std::string_view::npos)) return false;
  }
  return true;
}

// One row or column with no names is read by words, so that a row may be longer than a table's.
std::optional<std::vector<double>> ParsePlainVector(std::string_view text) {
  std::string words(text);
  const bool one_line = Unquote(text).find_first_of("\r\n") == std::string_view::npos;
  const bool bracketed = Unquote(text).starts_with('[');
  if (!one_line && !bracketed) return std::nullopt;
  if (text.find(';') != std::string_view::npos) return std::nullopt;
  std::replace_if(
      words.begin(), words.end(),
      [](char c) { return c == ',' || c == '[' || c == ']' || IsLineEnd(c); }, ' ');
  std::vector<double> numbers;
  text = words;
  for (std::string_view word = TakeWord(text); !word.empty(); word = TakeWord(text)) {
    numbers.push_back(RequireNumber(word, "value"));
  }
  return numbers;
}

}  // namespace

std::vector<std::string> ReadIds(const std::string& path, Axis axis, const Context& context) {
  std::vector<std::string> ids;
  absl::flat_hash_set<std::string> seen;
  const auto add = [&](std::string_view id) {
    CheckIdLength(id, "id");
    if (seen.emplace(id).second) ids.emplace_back(id);
  };
  ReadSource(path, {}, context, [&](Source& source) {
    if (!StartsLikeIdTable(source.Sample())) {
      const int64_t first = source.next_line();
      return ForEachLine(source, [&](std::string_view line) {
        if (source.line() != first || !IsHeaderOfIds(Unquote(line), axis)) add(Unquote(line));
      });
    }
    Table table(source);
    if (table.names().empty()) return;
    Column column = FindIdColumn(table, axis);
    if (!table.has_header() && table.Sample(0).size() == 1 && table.names().size() > 2) {
      throw FileError("its one line holds several values: give one id a line");
    }
    if (!table.has_header()) column = axis == Axis::kRows || table.names().size() < 3 ? 0 : 1;
    if (!column) {
      throw FileError("no column is named {}", axis == Axis::kRows ? "user" : "item or id");
    }
    table.ForEachRow([&, chosen = *column] { add(table.Cell(chosen)); });
  });
  return ids;
}

std::vector<QueryText> ReadQueries(const std::string& path, const Context& context) {
  std::vector<QueryText> queries;
  absl::flat_hash_set<std::string> seen;
  const auto add = [&](std::string_view id, std::string_view text) {
    CheckIdLength(id, "query's id");
    if (!seen.emplace(id).second) throw InputError("a query above also has the id {}", Excerpt(id));
    queries.push_back({std::string(id), std::string(text)});
  };
  ReadSource(path, {}, context, [&](Source& source) {
    const std::string_view start = source.Sample();
    if (StartsLikeQueryTable(start)) {
      Table table(source);
      RecordColumns columns;
      table.Choose({{&columns.id, "id", Role::kQueryId, "", 1, true},
                    {&columns.text, "text", Role::kText, "", 2, true}});
      return table.ForEachRow([&] {
        const Record query = columns.Read(table);
        add(query.id, query.text.value_or(""));
      });
    }
    const bool has_ids = start.find('\t') != std::string_view::npos;
    ForEachLine(source, [&](std::string_view line) {
      if (!has_ids) return add(std::to_string(source.line()), line);
      const size_t tab = line.find('\t');
      if (tab == std::string_view::npos) throw InputError("no tab follows the query's id");
      add(Unquote(line.substr(0, tab)), Unquote(line.substr(tab + 1)));
    });
  });
  return queries;
}

std::vector<Judgement> ReadJudgements(const std::string& path, const Context& context) {
  std::vector<Judgement> judgements;
  ReadSource(path, {}, context, [&](Source& source) {
    Table table(source);
    if (table.names().empty()) throw FileError("it is empty");
    const size_t document_position = table.names().size() == 4 ? 3 : 2;
    Column query;
    Column document;
    Column relevance;
    table.Choose({{&query, "query", Role::kQueryId, "", 1, true},
                  {&document, "document", Role::kDocumentId, "", document_position, true},
                  {&relevance, "relevance", Role::kRelevance, "", document_position + 1,
                   table.names().size() > 2}});
    table.ForEachRow([&] {
      const Judgement& added = judgements.emplace_back(Judgement{
          std::string(table.Cell(query.value_or(0))), std::string(table.Cell(document.value_or(0))),
          table.Chose(relevance) ? RequireNumber(table.Cell(relevance.value_or(0)), "relevance")
                                 : 1});
      CheckIdLength(added.query, "query");
      CheckIdLength(added.document, "document");
    });
  });
  return judgements;
}

std::vector<double> ReadVector(const std::string& path, const Context& context) {
  std::optional<std::vector<double>> plain;
  std::array<absl::flat_hash_map<std::string, size_t>, 2> positions;
  std::vector<double> numbers;
  const auto position = [&](size_t axis, std::string_view id) {
    return positions[axis].try_emplace(std::string(id), positions[axis].size()).first->second;
  };
  const auto gather = [&](const EntryBatch& batch) {
    for (size_t i = 0; i < batch.declared_rows.size(); ++i) position(0, batch.declared_rows[i]);
    for (size_t i = 0; i < batch.declared_columns.size(); ++i)
      position(1, batch.declared_columns[i]);
    for (size_t i = 0; i < batch.size(); ++i) {
      const size_t at = position(0, batch.rows[i]) + position(1, batch.columns[i]);
      numbers.resize(std::max(numbers.size(), at + 1));
      numbers[at] += batch.values[i];
    }
    if (positions[0].size() > 1 && positions[1].size() > 1) {
      throw FileError("it has several rows and columns, where a vector has one of either");
    }
    numbers.resize(positions[0].size() * positions[1].size());
  };
  ReadSource(path, {}, context, [&](Source& source) {
    if (!StartsLikeNpy(source.bytes().Peek()) && !StartsLikeSvmlight(source.Sample())) {
      const std::string_view text = source.Peek(kMaxLineBytes / 2);
      if (source.ended() && (plain = ParsePlainVector(text))) return;
    }
    EntryWriter writer(source.summary(), gather);
    ReadMatrix(source, {}, writer);
    writer.Flush();
  });
  return plain ? *std::move(plain) : numbers;
}

}  // namespace rankfold
