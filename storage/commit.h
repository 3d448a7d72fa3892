// One atomic change to the store: its keys, the new state, and its record in the log.
//
// A small commit lands as one batch in the write-ahead log. Past a mebibyte it streams into table
// files, which land in one ingestion. To allow for both, the keys of each area are put in rising
// order; the areas may come in any order, and mixed.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/database.h"
#include "storage/schema.h"

namespace rankfold {

class Commit {
 public:
  // `folder` takes the table files, and a transaction's spill. With `discard` it is a dry run.
  Commit(StoreState state, std::string folder, bool discard = false);
  ~Commit();

  const std::string& folder() const { return folder_; }
  // Change it in place. The revision is raised on landing.
  StoreState& state() { return state_; }
  void Touch(Axis axis, Number number) { touched_.On(axis).push_back(number); }

  // In any order, but before the first Put or Merge of the area. A Put of the same key wins.
  void Delete(std::string key);
  void Put(std::string_view key, std::string_view value) { Add(Action::kPut, key, value); }
  void Merge(std::string_view key, std::string_view parts) { Add(Action::kMerge, key, parts); }

  // Hands the keys of an area from `first` on, with their deletes, to a part that another thread
  // can fill. Call it before the first Put or Merge of the area, and from the last part down.
  std::unique_ptr<Commit> SplitOff(std::string_view first);
  // For a part, after its last key.
  void FinishTables();
  void Join(Commit& part);

  // Adds the state and the log record, and finishes the files. False if there is nothing to land.
  // `forks` is for the first commit to a backup.
  bool Seal(bool forks);
  void Land(Database& database) const;

 private:
  struct Stream {
    std::vector<std::string> deletes;  // yet to be written; once `started`, the lowest is last
    bool started = false;
    std::unique_ptr<TableWriter> table;
    size_t file = 0;  // the table's, in files_
  };
  void Add(Action action, std::string_view key, std::string_view value);
  void DeleteBelow(Stream& stream, std::string_view key);
  void Emit(Action action, std::string_view key, std::string_view value);
  void SwitchToTables();
  void EmitToTable(Action action, std::string_view key, std::string_view value);
  void FinishTable(Stream& stream);

  StoreState state_;
  std::string state_before_;
  std::string folder_;
  bool discard_;
  Touched touched_;
  std::map<char, Stream> streams_;
  std::vector<Operation> batch_;
  size_t batch_bytes_ = 0;
  bool in_tables_ = false;
  std::vector<TableFile> files_;
};

}  // namespace rankfold
