#include "api/ingest.h"

#include <filesystem>

#include "api/overlay.h"
#include "engine/base/error.h"
#include "storage/database.h"
#include "storage/formats/entries.h"
#include "storage/formats/folder.h"
#include "storage/formats/in_memory.h"
#include "storage/formats/problems.h"
#include "storage/formats/records.h"
#include "storage/index_directory.h"
#include "storage/layout.h"
#include "storage/transaction.h"

namespace rankfold {
namespace {

void CheckIngestOptions(IngestKind kind, const std::vector<std::string>& paths,
                        const IngestOptions& options) {
  CheckOptions(options);
  if (paths.empty()) throw UsageError("name a file to ingest, or - for standard input");
  if (kind == IngestKind::kMatrix && paths.size() > 1) {
    throw UsageError("a matrix is one file, and {} were given", paths.size());
  }
  if (kind != IngestKind::kText && (options.sync || !options.language.empty())) {
    throw UsageError("{} is for ingest text", options.sync ? "--sync" : "--language");
  }
}

void ReadEntryFile(const std::string& path, Kind kind, const IngestOptions& options,
                   const Context& context, Transaction& transaction, IngestResult& result) {
  std::vector<Record> items;
  transaction.BeginSource();
  const EntrySink add = [&](const EntryBatch& batch) {
    transaction.Add(batch);
    items.insert(items.end(), batch.items.begin(), batch.items.end());
  };
  const FileSummary file = options.entries != nullptr
                               ? ReadMemory(path, *options.entries, context, add)
                               : ReadEntries(path, kind, options.read, context, add);
  result.files.push_back(file);
  // Only events without times could count twice: all else replaces what it repeats.
  const std::string_view hash(reinterpret_cast<const char*>(&file.content_hash),
                              sizeof(ContentHash));
  if (kind == Kind::kEvents && !transaction.RememberFile(hash)) {
    transaction.DropSource();
    context.Notice(
        fmt::format("{} was already ingested, so it is skipped; --replace drops all stored events "
                    "and reads it afresh",
                    path));
    result.already_ingested = result.already_ingested.value_or(0) + 1;
    return;
  }
  result.read += file.rows;
  for (const Record& item : items) transaction.Update(item);
}

void ReadRecordFiles(const std::vector<std::string>& paths, const ReadOptions& options,
                     const Context& context, Transaction& transaction, IngestResult& result) {
  const RecordSink update = [&](Record&& record) {
    transaction.Update(record);
    ++result.read;
  };
  if (result.kind == IngestKind::kText) {
    result.files = ReadDocuments(paths, options, context, update);
    for (const FileSummary& file : result.files) {
      if (file.language.empty()) continue;
      const std::string& language = transaction.ProposeLanguage(file.language);
      if (language == file.language) continue;
      context.Notice(fmt::format("{} is from an index in {}, but this one stems its words as {}",
                                 file.path, Excerpt(file.language), language));
    }
    return;
  }
  for (const std::string& path : paths) {
    result.files.push_back(ReadItems(path, options, context, update));
  }
}

// A file's id starts at the folder that was given, so a part of a stored folder gets other ids.
void NoticeSecondCopy(const StoreView& view, const FileSummary& file, const std::string& id_prefix,
                      const Context& context) {
  const bool is_folder = file.format == "folder";
  if (!is_folder && file.format != "document") return;
  std::string name = OwnName(file.path);
  const std::filesystem::path whole = std::filesystem::absolute(file.path) / "..";
  for (std::filesystem::path above = whole.lexically_normal().parent_path(); above.has_filename();
       above = above.parent_path()) {
    name.insert(0, above.filename().string() + "/");
    const std::string key = Key(Area::kRowIds, id_prefix + name);
    bool stored = false;
    // The ids below a folder run from its slash to the next character.
    view.snapshot().Scan(
        is_folder ? key + '/' : key, key + (is_folder ? '0' : '\0'),
        [&](std::string_view /*key*/, std::string_view /*value*/) { stored = true; });
    if (!stored) continue;
    return context.Notice(fmt::format(
        "{} seems to be stored already as {}, and this is a second copy under another id: to "
        "update the first, ingest {}",
        file.path, Excerpt(id_prefix + name), above.string()));
  }
}

}  // namespace

IngestResult Ingest(const std::string& index_path, IngestKind kind,
                    const std::vector<std::string>& paths, const IngestOptions& options,
                    const Context& context) {
  CheckIngestOptions(kind, paths, options);
  TransactionOptions plan{.language = options.language, .replace = options.replace};
  if (kind != IngestKind::kItems) plan.kind = static_cast<Kind>(kind);
  if (options.sync) plan.is_gone = GoneDocuments(paths, options.read);
  const bool has_records = kind == IngestKind::kItems || kind == IngestKind::kText;

  IngestResult result{.kind = kind, .dry_run = options.dry_run};
  const auto fill = [&](const StoreView& view, Commit& commit) {
    Transaction transaction(view, commit, index_path, plan, context);
    try {
      if (has_records) {
        ReadRecordFiles(paths, options.read, context, transaction, result);
      } else {
        for (const std::string& path : paths) {
          ReadEntryFile(path, static_cast<Kind>(kind), options, context, transaction, result);
        }
      }
    } catch (const RowError& error) {
      if (std::string_view(error.what()).find("--skip-bad-rows") != std::string_view::npos) throw;
      throw InputError("{}; --skip-bad-rows leaves out such rows", error.what());
    }
    if (options.replace && result.read == 0) {
      throw InputError("{}: there is nothing in it, so the old data is not replaced", paths[0]);
    }
    const TransactionCounts counts = transaction.Finish();
    result.repeats = static_cast<int64_t>(counts.repeats);
    result.replaced = static_cast<int64_t>(counts.replaced);
    if (kind == IngestKind::kEvents) result.added_to = counts.added;
    if (kind == IngestKind::kRatings) result.older = counts.older;
    if (has_records) result.unchanged = counts.unchanged;
    if (options.sync || options.replace) result.removed = counts.removed;
    result.new_rows = static_cast<int64_t>(counts.new_rows);
    result.new_columns = static_cast<int64_t>(counts.new_columns);
    if (options.replace || counts.new_rows == 0) return;
    for (const FileSummary& file : result.files) {
      NoticeSecondCopy(view, file, options.read.id_prefix, context);
    }
  };

  if (options.dry_run) {
    const std::shared_ptr<const StoreView> view = IsIndex(index_path)
                                                      ? IndexDirectory::Open(index_path)->View()
                                                      : std::make_shared<const StoreView>();
    Commit commit(view->state(), std::filesystem::temp_directory_path(), /*discard=*/true);
    fill(*view, commit);
  } else {
    IndexDirectory::OpenOrCreate(index_path, context, [&](IndexDirectory& index) {
      index.Write(context, fill);
      SaveOverlay(index, context);
    });
  }
  return result;
}

}  // namespace rankfold
