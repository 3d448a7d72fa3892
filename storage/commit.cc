#include "storage/commit.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "engine/base/error.h"
#include "storage/bytes.h"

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
  for (const TableFile& file : files_) unlink(file.path.c_str());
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
  if (in_tables_) return EmitToTable(action, key, value);
  batch_.push_back({action, std::string(key), std::string(value)});
  batch_bytes_ += key.size() + value.size() + kBytesPerOperation;
  if (batch_bytes_ > kLargestBatch) SwitchToTables();
}

void Commit::SwitchToTables() {
  in_tables_ = true;
  for (const Operation& held : std::exchange(batch_, {})) {
    EmitToTable(held.action, held.key, held.value);
  }
}

void Commit::EmitToTable(Action action, std::string_view key, std::string_view value) {
  Stream& stream = streams_[key[0]];
  if (!stream.table) {
    stream.file = files_.size();
    files_.push_back({fmt::format("{}/{}.sst", folder_, RandomName())});
    stream.table = std::make_unique<TableWriter>(files_.back().path);
  }
  stream.table->Add(action, key, value);
  if (stream.table->size() >= kLargestTable) FinishTable(stream);
}

void Commit::FinishTable(Stream& stream) {
  if (stream.table) files_[stream.file].checksum = std::exchange(stream.table, nullptr)->Finish();
}

void Commit::FinishTables() {
  for (auto& [area, stream] : streams_) DeleteBelow(stream, "\xff");
  for (auto& [area, stream] : streams_) FinishTable(stream);
}

std::unique_ptr<Commit> Commit::SplitOff(std::string_view first) {
  auto part = std::make_unique<Commit>(state_, folder_, discard_);
  part->in_tables_ = true;
  Stream& stream = streams_[first[0]];
  DeleteBelow(stream, {});
  const auto end = std::partition_point(stream.deletes.begin(), stream.deletes.end(),
                                        [&](const std::string& key) { return key >= first; });
  part->streams_[first[0]].deletes.assign(stream.deletes.begin(), end);
  stream.deletes.erase(stream.deletes.begin(), end);
  return part;
}

void Commit::Join(Commit& part) {
  SwitchToTables();
  for (const TableFile& file : std::exchange(part.files_, {})) files_.push_back(file);
  for (const Axis axis : kAxes) {
    for (const Number number : part.touched_.On(axis)) Touch(axis, number);
  }
}

bool Commit::Seal(bool forks) {
  if (streams_.empty() && Encode(state_) == state_before_) return false;
  ++state_.revision;
  touched_.Sort();
  std::string record = Encode(touched_);
  const int64_t now = std::chrono::system_clock::now().time_since_epoch().count();
  AppendNumber(record, now);  // for StoreView::StampOf
  if (forks) state_.forks.push_back({state_.revision, now});
  Put(WideKey(Area::kLog, state_.revision), record);
  Put(Key(Area::kState), Encode(state_));
  FinishTables();
  return true;
}

void Commit::Land(Database& database) const {
  in_tables_ ? database.Ingest(files_) : database.Write(batch_);
}

}  // namespace rankfold
