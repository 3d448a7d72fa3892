// Catalogues of items: any table, and two published layouts that are not quite tables.
#include <algorithm>

#include "storage/formats/interactions.h"
#include "storage/formats/record_columns.h"
#include "storage/formats/records.h"

namespace rankfold {
namespace {

// The Netflix Prize's "ID,YEAR,TITLE", where the title's commas are not quoted.
std::optional<Record> ParseNetflixTitle(std::string_view line) {
  const size_t comma = line.find(',');
  if (!ParseInteger<uint64_t>(line.substr(0, comma)) || comma == std::string_view::npos ||
      line.size() <= comma + 6 || line[comma + 5] != ',') {
    return std::nullopt;
  }
  const std::string_view year = line.substr(comma + 1, 4);
  if (year != "NULL" && !ParseInteger<unsigned>(year)) return std::nullopt;
  return Record{.id = std::string(line.substr(0, comma)),
                .title = std::string(Unquote(line.substr(comma + 6)))};
}

// Some films are called 1984 or 2012, so nearly every line must fit, and not end in tags.
bool StartsLikeNetflixTitles(std::string_view text) {
  int fits = 0;
  int misfits = 0;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    if (Unquote(line).empty()) continue;
    ++(ParseNetflixTitle(line) && line.find('|') == std::string_view::npos ? fits : misfits);
  }
  return fits >= 2 && fits > 20 * misfits;
}

void ReadNetflixTitles(Source& source, const RecordSink& sink) {
  constexpr int64_t kConvincingLines = 100;
  if (CountLineEnds(source.window()) < kConvincingLines) {
    source.Notice("it is read as id, year, title: give --title-column 2 if those are no years");
  }
  source.summary().format = "netflix prize";
  source.ForEachRow([&] {
    std::string_view line;
    if (!source.NextLine(line)) return false;
    if (Unquote(line).empty()) return true;
    std::optional<Record> record = ParseNetflixTitle(line);
    if (!record) throw InputError("the row is not id, year, title");
    sink(*std::move(record));
    return true;
  });
}

// MovieLens 100K's u.item has id, title, two dates, an address, and then 0 or 1 for each of these.
constexpr size_t kFirstGenreColumn = 5;
constexpr std::array<std::string_view, 19> kGenres = {
    "unknown",     "Action", "Adventure", "Animation", "Children's", "Comedy",  "Crime",
    "Documentary", "Drama",  "Fantasy",   "Film-Noir", "Horror",     "Musical", "Mystery",
    "Romance",     "Sci-Fi", "Thriller",  "War",       "Western"};

std::vector<std::string> FlaggedGenres(const Table& table) {
  std::vector<std::string> genres;
  for (size_t i = 0; i < kGenres.size(); ++i) {
    if (table.Cell(kFirstGenreColumn + i) == "1") genres.emplace_back(kGenres[i]);
  }
  return genres;
}

void ReadItemTable(Source& source, const ReadOptions& options, const RecordSink& sink) {
  Table table(source, NamesInFlags(options));
  if (table.names().empty()) throw FileError("it is empty");
  const bool flags = !table.has_header() && table.delimiter() == "|" &&
                     table.names().size() == kFirstGenreColumn + kGenres.size();
  RecordColumns columns;
  const std::string& id_flag = options.id_column.empty() ? options.item_column : options.id_column;
  table.Choose({{&columns.id, "id", Role::kItemId, id_flag, 1, true},
                {&columns.title, "title", Role::kTitle, options.title_column, 2},
                {&columns.tags, "tags", Role::kTags, options.tags_column, flags ? 0U : 3U},
                {&columns.available, "available", Role::kAvailable, "", flags ? 0U : 4U},
                {&columns.text, "text", Role::kText, options.text_column}});
  if (source.summary().columns.size() == 1 && !source.summary().unused_columns.empty()) {
    throw FileError(
        "no column is named like a title or tags: give --title-column or --tags-column");
  }
  table.ForEachRow([&] {
    Record record = columns.Read(table);
    if (flags) record.tags = FlaggedGenres(table);
    sink(std::move(record));
  });
}

}  // namespace

FileSummary ReadItems(const std::string& path, const ReadOptions& options, const Context& context,
                      const RecordSink& sink) {
  return ReadSource(path, options.table, context, [&](Source& source) {
    const auto emit = [&](Record&& record) {
      Validate(record);
      sink(std::move(record));
      ++source.summary().rows;
    };
    if (options.title_column.empty() && StartsLikeNetflixTitles(source.Sample())) {
      return ReadNetflixTitles(source, emit);
    }
    ReadItemTable(source, options, emit);
  });
}

}  // namespace rankfold
