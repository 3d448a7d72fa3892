#include "storage/formats/entries.h"

#include <algorithm>

#include "storage/formats/interactions.h"
#include "storage/formats/matrices.h"

namespace rankfold {
namespace {

void CheckEventFlags(Kind kind, const ReadOptions& options) {
  if (!options.event_weight.empty() && kind != Kind::kEvents) {
    throw UsageError("--event-weight is for events only");
  }
  if (!options.type_column.empty() && options.event_weight.empty()) {
    throw UsageError("--type-column needs an --event-weight for each type, such as view=0.1");
  }
}

void RequireRows(const Table& table) {
  if (table.names().empty()) throw FileError("it is empty");
}

bool HoldsTriples(const Table& table, const ReadOptions& options) {
  const auto has = [&](Role role) {
    return std::any_of(table.names().begin(), table.names().end(),
                       [&](const std::string& name) { return RankName(name, role); });
  };
  return !options.value_column.empty() || (table.is_json() && table.Find("record")) ||
         (table.names().size() == 3 && has(Role::kRow) && has(Role::kColumn) && has(Role::kValue));
}

void ReadUsersAndItems(Source& source, std::optional<Kind> kind, const ReadOptions& options,
                       EntryWriter& writer) {
  if (StartsLikeNpy(source.bytes().Peek()) || StartsLikeMatrixMarket(source.Sample())) {
    return ReadMatrix(source, options, writer);
  }
  if (StartsLikeNetflix(source.Sample())) return ReadNetflix(source, kind, writer);
  Table table(source, NamesInFlags(options));
  RequireRows(table);
  ReadInteractions(source, table, kind, options, writer);
}

}  // namespace

void ReadMatrix(Source& source, const ReadOptions& options, EntryWriter& writer) {
  if (StartsLikeNpy(source.bytes().Peek())) return ReadNpy(source, writer);
  if (StartsLikeMatrixMarket(source.Sample())) return ReadMatrixMarket(source, writer);
  if (StartsLikeSvmlight(source.Sample())) return ReadSvmlight(source, writer);
  const std::string& path = source.summary().path;
  if (path.ends_with(".mtx") || path.find(".mtx.") != std::string::npos) {
    throw FileError("it does not start with the %%MatrixMarket header");
  }
  Table table(source, NamesInFlags(options));
  RequireRows(table);
  if (HoldsTriples(table, options)) {
    return ReadInteractions(source, table, Kind::kMatrix, options, writer);
  }
  ReadWholeMatrix(source, table, options.id_column, writer);
}

FileSummary ReadEntries(const std::string& path, Kind kind, const ReadOptions& options,
                        const Context& context, const EntrySink& sink) {
  CheckEventFlags(kind, options);
  return StreamEntries(path, options.table, context, sink,
                       [&](Source& source, EntryWriter& writer) {
                         if (kind == Kind::kMatrix) return ReadMatrix(source, options, writer);
                         ReadUsersAndItems(source, kind, options, writer);
                       });
}

FileSummary ReadPairs(const std::string& path, const ReadOptions& options, const Context& context,
                      const EntrySink& sink) {
  return StreamEntries(path, options.table, context, sink,
                       [&](Source& source, EntryWriter& writer) {
                         ReadUsersAndItems(source, std::nullopt, options, writer);
                       });
}

}  // namespace rankfold
