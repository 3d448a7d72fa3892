#include "api/purge.h"

#include "api/build.h"
#include "engine/base/error.h"
#include "storage/layout.h"
#include "storage/overlay_files.h"
#include "storage/transaction.h"

namespace rankfold {
namespace {

// Counting the living documents again drops the terms, and the words that title terms, that came
// only from the others.
void ForgetDeadWords(const StoreView& view, Commit& commit, const std::string& name,
                     const Context& context) {
  Transaction transaction(view, commit, name, {.kind = Kind::kText, .replace = true}, context);
  view.ForEachLabel(Axis::kRows, [&](Number row, const StoredLabel& label) {
    transaction.Update(
        {label.id, label.title, view.ReadText(Axis::kRows, row), label.tags, label.available});
  });
  transaction.Finish();
}

void ForgetDeadEntries(const StoreView& view, Commit& commit) {
  if (view.dead_columns().bits.empty()) return;
  commit.Delete(Key(Area::kDeadColumns));
  view.ForEachRow([&](Number row, const std::vector<Entry>& living) {
    std::string packed;
    PackPart(Rule::kCombined, living, packed);
    commit.Put(Key(Area::kEntries, row), packed);
  });
}

}  // namespace

PurgeResult Purge(Index& index, const Context& context) {
  IndexDirectory& directory = index.directory();
  directory.Write(context, [&](const StoreView& view, Commit& commit) {
    view.kind() == Kind::kText ? ForgetDeadWords(view, commit, directory.path(), context)
                               : ForgetDeadEntries(view, commit);
  });
  PurgeResult result;
  {
    const std::shared_ptr<const StoreView> view = directory.View();
    result.revision = static_cast<int64_t>(view->revision());
    result.rebuilt = view->model() != nullptr && view->Counts().entries > 0;
  }
  if (result.rebuilt) Build(index, {.same_options = true}, context);
  directory.Scrub(result.revision, context);
  if (!OverlayWriter(directory.root(), context).Clear()) {
    throw Error("cannot empty {}", OverlayFolder(directory.path()));
  }
  index.SaveOverlay(context);
  return result;
}

}  // namespace rankfold
