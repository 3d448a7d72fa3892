#include "api/write.h"

#include <array>
#include <chrono>

#include "storage/bytes.h"
#include "storage/transaction.h"

namespace rankfold {
namespace {

// The keys are kept in a ring of this many slots.
constexpr uint64_t kKeptRequests = 1'000'000;

std::string Canonical(const EntryBatch& batch) {
  std::string bytes;
  for (size_t i = 0; i < batch.size(); ++i) {
    AppendString(bytes, batch.rows[i]);
    AppendString(bytes, batch.columns[i]);
    AppendNumber(bytes, batch.values[i]);
    AppendNumber(bytes, batch.times.empty() ? kNoTime : batch.times[i]);
  }
  return bytes;
}

std::string Canonical(const std::vector<Record>& records) {
  std::string bytes;
  for (const Record& record : records) {
    AppendString(bytes, record.id);
    for (const auto* text : {&record.title, &record.text}) {
      AppendString(bytes, *text ? "+" + **text : "");
    }
    AppendNumber(bytes, record.tags ? record.tags->size() + 1 : 0);
    for (const std::string& tag : record.tags.value_or(std::vector<std::string>())) {
      AppendString(bytes, tag);
    }
    bytes += !record.available ? '?' : *record.available ? 'y' : 'n';
  }
  return bytes;
}

// Returns false if the same request was stored before. Keys may hold ids, so only hashes are kept.
bool RememberRequest(const StoreView& view, Commit& commit, std::string_view key,
                     std::string_view request) {
  const std::string name = Key(Area::kRequests, Digest(key));
  std::string stored;
  if (view.snapshot().Get(name, stored)) {
    if (stored == Digest(request)) return false;
    throw KeyReusedError("this idempotency key was used for other data: use a new key");
  }
  const std::string slot = WideKey(Area::kRequestSlots, commit.state().requests++ % kKeptRequests);
  if (view.snapshot().Get(slot, stored)) commit.Delete(stored);
  commit.Put(slot, name);
  commit.Put(name, Digest(request));
  return true;
}

// The entries that came with a time, and the others stamped with the present.
std::array<EntryBatch, 2> SplitAndStamp(const EntryBatch& batch) {
  using std::chrono::milliseconds;
  const Time now = std::chrono::time_point_cast<milliseconds>(std::chrono::system_clock::now())
                       .time_since_epoch()
                       .count();
  std::array<EntryBatch, 2> halves;
  for (size_t i = 0; i < batch.size(); ++i) {
    const bool has_time = !batch.times.empty() && batch.times[i] != kNoTime;
    EntryBatch& half = halves[has_time ? 0 : 1];
    half.rows.Add(batch.rows[i]);
    half.columns.Add(batch.columns[i]);
    half.values.push_back(batch.values[i]);
    half.times.push_back(has_time ? batch.times[i] : now);
  }
  return halves;
}

void AddLive(const StoreView& view, Transaction& transaction, const EntryBatch& batch) {
  const std::array<EntryBatch, 2> halves = SplitAndStamp(batch);
  transaction.BeginSource();
  if (!view.state().has_times && halves[0].size() == 0) return transaction.Add(batch);
  transaction.Add(halves[0]);
  transaction.BeginSource(/*stamped=*/true);
  transaction.Add(halves[1]);
}

void AddLive(const StoreView& /*view*/, Transaction& transaction,
             const std::vector<Record>& records) {
  for (const Record& record : records) transaction.Update(record);
}

WriteResult WriteLive(Index& index, std::optional<Kind> kind, const auto& data,
                      std::string_view key) {
  WriteResult result{.written = static_cast<int64_t>(data.size())};
  if (result.written == 0) return result;
  const std::string request = key.empty() ? "" : Canonical(data);
  const Context context{.threads = 1};
  index.directory().Write(context, [&](const StoreView& view, Commit& commit) {
    Transaction transaction(view, commit, "this index", {.kind = kind, .blind = true}, context);
    result.replayed = !key.empty() && !RememberRequest(view, commit, key, request);
    if (result.replayed) return;
    AddLive(view, transaction, data);
    transaction.Finish();
  });
  index.SaveOverlaySoon();
  return result;
}

}  // namespace

WriteResult WriteEntries(Index& index, Kind kind, const EntryBatch& batch, std::string_view key) {
  if (!HasUsers(kind)) throw UsageError("live entries are ratings or events");
  Validate(batch);
  return WriteLive(index, kind, batch, key);
}

WriteResult WriteItems(Index& index, const std::vector<Record>& items, std::string_view key) {
  for (const Record& item : items) Validate(item);
  return WriteLive(index, std::nullopt, items, key);
}

WriteResult WriteDocuments(Index& index, const std::vector<Record>& documents,
                           std::string_view key) {
  for (const Record& document : documents) Validate(document);
  return WriteLive(index, Kind::kText, documents, key);
}

}  // namespace rankfold
