// Documents from tables, from lines, and from files and folders of pages.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <filesystem>

#include "storage/formats/folder.h"
#include "storage/formats/interactions.h"
#include "storage/formats/markup.h"
#include "storage/formats/record_columns.h"
#include "storage/formats/records.h"

namespace rankfold {
namespace {

Record ReadPage(Source& source, PageType type) {
  std::string text;
  for (std::string_view line; source.NextLine(line);) {
    if (text.size() + line.size() >= kMaxTextBytes) {
      throw FileError(
          "the document is longer than the limit of {} MiB; --lines makes one of each line",
          kMaxTextBytes / kMebibyte);
    }
    text.append(line) += '\n';
  }
  source.Blame(0);
  if (type == PageType::kHtml) return ReduceHtml(text);
  if (type == PageType::kMarkdown) return ReduceMarkdown(text);
  return {.text = std::move(text)};
}

// Sentences split at their commas or spaces also make a table, but not one that starts with ids.
bool LooksLikeProse(const Table& table) {
  if (table.names().size() == 1 || table.delimiter() == Splitter::kBlanks) return true;
  const std::vector<std::string_view> ids = table.Sample(0);
  const auto has_space = [](std::string_view id) { return id.find(' ') != std::string::npos; };
  return table.delimiter() != "\t" && std::any_of(ids.begin(), ids.end(), has_space);
}

void NoteLanguage(const Table& table, FileSummary& summary) {
  const Column column = table.Find("index_language");
  if (!column || table.Sample(*column).empty()) return;
  summary.language = table.Sample(*column)[0];
  std::erase(summary.unused_columns, table.names()[*column]);
}

class DocumentReader {
 public:
  DocumentReader(const std::vector<std::string>& paths, const ReadOptions& options,
                 const Context& context, const RecordSink& sink)
      : paths_(paths), options_(options), context_(context), sink_(sink) {}

  FileSummary Read(size_t which) {
    which_ = which;
    const std::string& path = paths_[which];
    if (IsFolder(path)) return ReadFolder(path);
    const std::optional<PageType> type = PageTypeOf(path);
    const bool columns_given = !options_.text_column.empty() || !options_.table.delimiter.empty();
    return ReadSource(path, options_.table, context_, [&](Source& source) {
      if (options_.lines) return ReadLines(source);
      if (!type || columns_given) return ReadTable(source);
      source.summary().format = "document";
      EmitPage(source, OwnName(path), ReadPage(source, *type));
    });
  }

 private:
  // A document replaces the old one, so what a page lacks is given as empty.
  void EmitPage(Source& source, std::string id, Record page) {
    if (!page.title) page.title.emplace();
    if (!page.tags) page.tags.emplace();
    Emit(source, std::move(id), std::move(page));
  }

  void Emit(Source& source, std::string id, Record record) {
    CheckIdLength(id, "id");
    record.id = options_.id_prefix + std::move(id);
    Validate(record);
    if (paths_.size() > 1) {
      const size_t first = origins_.try_emplace(record.id, which_).first->second;
      if (first != which_) {
        throw FileError(
            "the id {} is also in {}: ingest the files one at a time, each with its own "
            "--id-prefix",
            Excerpt(record.id), paths_[first]);
      }
    }
    sink_(std::move(record));
    ++source.summary().rows;
  }

  // A blank line is no document, but keeps its number.
  void ReadLines(Source& source) {
    source.summary().format = "lines";
    source.ForEachRow([&] {
      std::string_view line;
      if (!source.NextLine(line)) return false;
      if (line.find_first_not_of(" \t") != std::string_view::npos) {
        Emit(source, std::to_string(source.line()), {.text = std::string(line)});
      }
      return true;
    });
  }

  void ReadTable(Source& source) {
    Table table(source, NamesInFlags(options_));
    const size_t width = table.names().size();
    if (width == 0) throw FileError("it is empty");
    if (!table.has_header() && options_.table.delimiter.empty() && options_.text_column.empty() &&
        LooksLikeProse(table)) {
      throw FileError(
          "it is not a table of ids and texts: give --lines if each line is a document");
    }
    const bool numbered = options_.id_column == "none";
    RecordColumns columns;
    table.Choose({{&columns.id, "id", Role::kDocumentId, options_.id_column, 1, !numbered},
                  {&columns.text, "text", Role::kText, options_.text_column, width > 2 ? 3U : 2U},
                  {&columns.title, "title", Role::kTitle, options_.title_column, 2},
                  {&columns.tags, "tags", Role::kTags, options_.tags_column, 4},
                  {&columns.available, "available", Role::kAvailable}});
    NoteLanguage(table, source.summary());
    if (!table.Chose(columns.text) && options_.text_column.empty() &&
        !source.summary().unused_columns.empty()) {
      throw FileError("no column is named like a text: give --text-column, such as {} or none",
                      Excerpt(source.summary().unused_columns.back()));
    }
    int64_t count = 0;
    table.ForEachRow([&] {
      ++count;
      Record record = columns.Read(table);
      if (!table.is_json() && columns.text && !record.text) record.text.emplace();
      if (!record.text && !record.title && !record.tags && !record.available.has_value()) {
        throw InputError("the document has no text");
      }
      std::string id = numbered ? std::to_string(count) : std::move(record.id);
      Emit(source, std::move(id), std::move(record));
    });
  }

  FileSummary ReadFolder(const std::string& folder) {
    if (options_.lines) throw UsageError("--lines is for files, and {} is a folder", folder);
    FileSummary summary = {.path = folder, .format = "folder"};
    const std::string own_name = OwnName(folder);
    const Context quiet = {.threads = 1, .is_cancelled = context_.is_cancelled};
    const auto read_page = [&](const std::string& below, PageType type) {
      try {
        ReadSource(std::filesystem::path(folder) / below, options_.table, quiet, [&](Source& page) {
          EmitPage(page, own_name + "/" + below, ReadPage(page, type));
        });
        ++summary.rows;
      } catch (const InputError& error) {
        if (!options_.table.skip_bad_rows) throw;
        ++summary.skipped_rows;
        context_.Notice(fmt::format("skipped {}", error.what()));
      }
    };
    summary.skipped_files = WalkFolder(folder, options_, context_, read_page);
    if (summary.rows == 0) {
      context_.Notice(fmt::format(
          "{}: no text, Markdown or HTML file was read; --include takes other types", folder));
    }
    return summary;
  }

  const std::vector<std::string>& paths_;
  const ReadOptions& options_;
  const Context& context_;
  const RecordSink& sink_;
  size_t which_ = 0;
  absl::flat_hash_map<std::string, size_t> origins_;
};

}  // namespace

std::vector<FileSummary> ReadDocuments(const std::vector<std::string>& paths,
                                       const ReadOptions& options, const Context& context,
                                       const RecordSink& sink) {
  DocumentReader reader(paths, options, context, sink);
  std::vector<FileSummary> summaries;
  for (size_t i = 0; i < paths.size(); ++i) summaries.push_back(reader.Read(i));
  return summaries;
}

std::function<bool(std::string_view)> GoneDocuments(const std::vector<std::string>& paths,
                                                    const ReadOptions& options) {
  std::vector<std::pair<std::string, std::filesystem::path>> folders;
  for (const std::string& path : paths) {
    if (IsFolder(path)) folders.emplace_back(options.id_prefix + OwnName(path) + "/", path);
  }
  if (folders.empty()) throw UsageError("--sync needs a folder; --replace swaps in a whole file");
  return [folders](std::string_view id) {
    bool covered = false;
    for (const auto& [prefix, folder] : folders) {
      if (!id.starts_with(prefix)) continue;
      std::error_code ignored;
      const auto status =
          std::filesystem::symlink_status(folder / id.substr(prefix.size()), ignored);
      if (status.type() != std::filesystem::file_type::not_found) return false;
      covered = true;
    }
    return covered;
  };
}

}  // namespace rankfold
