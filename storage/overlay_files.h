// The saved overlay: files of what changed since a model, folded in. They are a cache, so nothing
// here is synced, and whatever does not fit the store is ignored. docs/storage.md gives the format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/array.h"
#include "engine/base/context.h"
#include "storage/file.h"
#include "storage/store_view.h"

namespace rankfold {

// The files that the overlay of an index had at one moment, held open.
class SavedOverlay {
 public:
  // Of an index that has none.
  SavedOverlay() = default;
  // What is missing, unreadable or damaged reads as none. Take the view to use it with afterwards,
  // so that it is not ahead of that view.
  static SavedOverlay Open(const std::string& root);

  // Whether it was made from this model and from the very commits that the view has.
  bool Fits(const ModelRecord& model, const StoreView& view) const;
  // The oldest first. A record's revision is the last that its layer holds.
  const std::vector<ModelRecord>& layers() const { return layers_; }
  // As ModelHandle::Map.
  ArrayTable Map(size_t layer, bool verify_all) const;
  // For a backup: the layers and, last, their list.
  std::vector<LiveFile> TakeFiles() &&;

 private:
  std::string model_;
  uint64_t stamp_ = 0;
  std::vector<ModelRecord> layers_;
  std::vector<LiveFile> files_;
};

// The right to change the overlay's folder, which one thread of one process has at a time.
class OverlayWriter {
 public:
  // Waits for its turn.
  OverlayWriter(const std::string& root, const Context& context);

  // Makes the overlay `below`, which is saved already, and `layer`, which ends at the view.
  void Save(std::vector<ModelRecord> below, const ArrayTable& layer, const StoreView& view,
            const Context& context) const;
  // Returns whether it all went.
  bool Clear() const;
  // Clears it, and notes that the changes since this model are too many to save.
  void GiveUp(const ModelRecord& model) const;
  bool HasGivenUp(const ModelRecord& model) const;

 private:
  std::string folder_;
  File lock_;
};

}  // namespace rankfold
