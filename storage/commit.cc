#include "storage/commit.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/base/error.h"

namespace rankfold {
namespace {

constexpr size_t kLargestBatch = 1 << 20;
constexpr size_t kBytesPerOperation = 16;
constexpr size_t kLargestTable = 128 << 20;

}  // namespace

Commit::Commit(StoreState state, std::string folder, bool discard)
    : state_(std::move(state)),
      state_before_(Encode(state_)),
      folder_(std::move(folder)),
      discard_(discard) {}

Commit::~Commit() {
  for (const std::string& path : table_paths_) unlink(path.c_str());
}

void Commit::Delete(std::string key) {
  Stream& stream = streams_[key[0]];
  if (stream.started) throw Error("a delete came after a write to its part of the store");
  stream.deletes.push_back(std::move(key));
}

void Commit::Add(Action action, std::string_view key, std::string_view value) {
  DeleteBelow(streams_[key[0]], key);
  Emit(action, key, value);
}

void Commit::DeleteBelow(Stream& stream, std::string_view key) {
  std::vector<std::string>& deletes = stream.deletes;
  if (!std::exchange(stream.started, true)) {
    std::sort(deletes.begin(), deletes.end(), std::greater());
    deletes.erase(std::unique(deletes.begin(), deletes.end()), deletes.end());
  }
  for (; !deletes.empty() && deletes.back() <= key; deletes.pop_back()) {
    if (deletes.back() != key) Emit(Action::kDelete, deletes.back(), {});
  }
}

void Commit::Emit(Action action, std::string_view key, std::string_view value) {
  if (discard_) return;
  if (!table_paths_.empty()) return EmitToTable(action, key, value);
  batch_.push_back({action, std::string(key), std::string(value)});
  batch_bytes_ += key.size() + value.size() + kBytesPerOperation;
  if (batch_bytes_ <= kLargestBatch) return;
  for (const Operation& held : std::exchange(batch_, {})) {
    EmitToTable(held.action, held.key, held.value);
  }
}

void Commit::EmitToTable(Action action, std::string_view key, std::string_view value) {
  std::unique_ptr<TableWriter>& table = streams_[key[0]].table;
  if (!table) {
    table_paths_.push_back(fmt::format("{}/{}.sst", folder_, RandomName()));
    table = std::make_unique<TableWriter>(table_paths_.back());
  }
  table->Add(action, key, value);
  if (table->size() >= kLargestTable) std::exchange(table, nullptr)->Finish();
}

bool Commit::Seal() {
  if (streams_.empty() && Encode(state_) == state_before_) return false;
  ++state_.revision;
  touched_.Sort();
  Put(WideKey(Area::kLog, state_.revision), Encode(touched_));
  Put(Key(Area::kState), Encode(state_));
  for (auto& [area, stream] : streams_) DeleteBelow(stream, "\xff");
  for (auto& [area, stream] : streams_) {
    if (stream.table) stream.table->Finish();
  }
  return true;
}

void Commit::Land(Database& database) const {
  table_paths_.empty() ? database.Write(batch_) : database.Ingest(table_paths_);
}

}  // namespace rankfold
