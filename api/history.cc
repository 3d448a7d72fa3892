#include "api/history.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "api/iso_time.h"
#include "engine/base/error.h"

namespace rankfold {

UserHistory ReadUserHistory(const StoreView& store, const HistoryOptions& options) {
  CheckOptions(options);
  if (!HasUsers(store.kind())) throw UsageError("this {} index has no users", NameOf(store.kind()));
  const std::optional<Number> row = store.Find(Axis::kRows, options.user);
  if (!row) throw NotFoundError("no user has the id \"{}\"", options.user);
  std::vector<Entry> entries = store.ReadRow(*row);
  std::ranges::stable_sort(entries, std::greater(),
                           [](const Entry& entry) { return std::pair(entry.time, entry.value); });
  UserHistory history{.user = options.user, .total = entries.size()};
  const int64_t end = std::min<int64_t>(std::ssize(entries), options.offset + options.top);
  for (int64_t i = options.offset; i < end; ++i) {
    const Entry& entry = entries[i];
    const Label label = store.ReadLabel(Axis::kColumns, entry.column).value_or(Label{});
    HistoryItem item{.id = label.id, .value = entry.value};
    if (!label.title.empty()) item.title = label.title;
    if (entry.time != kNoTime) AppendIsoTime(item.time.emplace(), entry.time);
    history.items.push_back(std::move(item));
  }
  return history;
}

}  // namespace rankfold
