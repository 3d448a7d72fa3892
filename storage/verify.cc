#include "storage/verify.h"

#include <algorithm>
#include <functional>

#include "engine/base/error.h"
#include "storage/bytes.h"
#include "storage/database.h"
#include "storage/index_directory.h"
#include "storage/layout.h"
#include "storage/model_file.h"

namespace rankfold {
namespace {

void RequireSound(bool holds, std::string_view otherwise) {
  if (!holds) throw CorruptionError("the store has {}: restore the index from a backup", otherwise);
}

// Ids and labels must map to each other. Returns the numbers that are in use.
NumberSet VerifyIds(const StoreView& view, Axis axis) {
  std::vector<uint64_t> id_checksums(view.state().next_number[Side(axis)]);
  NumberSet living;
  int64_t unmatched = 0;
  view.ForEachLabel(axis, [&](Number number, const StoredLabel& label) {
    RequireSound(number < id_checksums.size(), "a number that was never given out");
    id_checksums[number] = Checksum(label.id);
    living.Insert(number);
    ++unmatched;
  });
  view.snapshot().Scan(Ids(axis), [&](std::string_view key, std::string_view value) {
    const auto number = ByteReader(value).TakeNumber<Number>();
    RequireSound(living.Contains(number) && id_checksums[number] == Checksum(key.substr(1)),
                 "an id without its label");
    --unmatched;
  });
  RequireSound(unmatched == 0, "a label without its id");
  return living;
}

void VerifyContents(const StoreView& view, const Context& context) {
  const NumberSet rows = VerifyIds(view, Axis::kRows);
  const NumberSet columns = VerifyIds(view, Axis::kColumns);
  view.ForEachRow([&](Number row, const std::vector<Entry>& entries) {
    if (row % 4096 == 0) {
      context.Progress("checking", 1.0 * row / view.state().next_number[Side(Axis::kRows)]);
    }
    const auto is_named = [&](const Entry& entry) { return columns.Contains(entry.column); };
    RequireSound(rows.Contains(row) && std::all_of(entries.begin(), entries.end(), is_named),
                 "entries without an id");
  });
  view.TouchedSince(view.state().log_start);
}

}  // namespace

StoreState VerifyIndex(const std::string& path, const Context& context) {
  while (true) {
    context.CheckCancelled();
    const std::unique_ptr<IndexDirectory> index = IndexDirectory::Open(path, {.read_only = true});
    const std::shared_ptr<const StoreView> view = index->View();
    const std::vector<ModelRecord>& models = view->state().models;
    std::string problems;
    // Whether a writer removed a file before it could be opened.
    bool overtaken = false;
    const auto note = [&](const std::function<void()>& verify) {
      try {
        if (!overtaken) verify();
      } catch (const CorruptionError& error) {
        problems.append(problems.empty() ? "" : "; ").append(error.what());
      }
    };
    for (const ModelRecord& model : models) {
      note([&] {
        const ModelHandle handle(index->root(), model);
        overtaken = handle.is_missing() && index->View() != view;
        if (!overtaken) handle.Map(/*verify_all=*/true);
      });
    }
    note([&] {
      overtaken = !view->snapshot().database()->VerifyFiles();
      if (!overtaken) VerifyContents(*view, context);
    });
    if (!problems.empty()) throw CorruptionError("{}", problems);
    if (!overtaken) return view->state();
  }
}

}  // namespace rankfold
