#include "api/delete.h"

#include <map>

#include "engine/base/error.h"
#include "storage/axis_changes.h"

namespace rankfold {
namespace {

using NamedNumbers = std::map<Number, std::string_view>;

NamedNumbers FindAll(const StoreView& view, Axis axis, const std::vector<std::string>& ids) {
  NamedNumbers found;
  for (const std::string& id : ids) {
    const std::optional<Number> number = view.Find(axis, id);
    if (!number) {
      throw NotFoundError("no {} has the id '{}', so nothing was deleted", Noun(view.kind(), axis),
                          id);
    }
    found.emplace(*number, id);
  }
  return found;
}

// The ids of rows, once the options are known to fit the kind.
const std::vector<std::string>& RowsToDelete(const DeleteOptions& options, Kind kind) {
  const auto& rows = HasUsers(kind)        ? options.user
                     : kind == Kind::kText ? options.doc
                                           : options.row;
  const size_t fitting = rows.size() + (HasUsers(kind) ? options.item.size() : 0);
  const size_t given =
      options.user.size() + options.item.size() + options.doc.size() + options.row.size();
  if (fitting == 0 || fitting != given) {
    throw UsageError("in an index of {}, say what to delete with {}", NameOf(kind),
                     HasUsers(kind)        ? "--user, --item or both"
                     : kind == Kind::kText ? "--doc"
                                           : "--row");
  }
  return rows;
}

void DeletePairs(const StoreView& view, Commit& commit, const NamedNumbers& users,
                 const NamedNumbers& items) {
  for (const auto& [user, user_id] : users) {
    std::vector<Entry> entries = view.ReadStoredRow(user);
    for (const auto& item : items) {
      if (std::erase_if(entries, [&](const Entry& e) { return e.column == item.first; }) == 0) {
        throw NotFoundError("user '{}' has no entry for item '{}', so nothing was deleted", user_id,
                            item.second);
      }
    }
    std::string packed;
    PackPart(Rule::kCombined, entries, packed);
    commit.Put(Key(Area::kEntries, user), packed);
    commit.Touch(Axis::kRows, user);
  }
}

}  // namespace

DeleteResult Delete(Index& index, const DeleteOptions& options, const Context& context) {
  size_t deleted = 0;
  index.directory().Write(context, [&](const StoreView& view, Commit& commit) {
    const NamedNumbers rows = FindAll(view, Axis::kRows, RowsToDelete(options, view.kind()));
    const NamedNumbers items = FindAll(view, Axis::kColumns, options.item);
    if (!rows.empty() && !items.empty()) {
      DeletePairs(view, commit, rows, items);
      deleted = rows.size() * items.size();
      return;
    }
    for (const auto& [row, id] : rows) EraseId(commit, Axis::kRows, row, id);
    NumberSet dead = view.dead_columns();
    for (const auto& [item, id] : items) {
      EraseId(commit, Axis::kColumns, item, id);
      dead.Insert(item);
    }
    if (!items.empty()) commit.Put(Key(Area::kDeadColumns), dead.bits);
    deleted = rows.size() + items.size();
  });
  index.SaveOverlaySoon();
  return {.deleted = static_cast<int64_t>(deleted)};
}

}  // namespace rankfold
