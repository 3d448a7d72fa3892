// Keeps a model up with the store: takes the layers that a writer saved, folds in the commits after
// those, and saves the result for other processes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/query/live_model.h"
#include "storage/index_directory.h"
#include "storage/overlay_files.h"

namespace rankfold {

// Cheap to copy; for one thread at a time.
class Overlay {
 public:
  // Of the view's model, with no changes yet.
  Overlay(const StoreView& view, bool verify_model);

  const ModelRecord& model() const { return model_; }
  const std::shared_ptr<const LiveModel>& live() const { return live_; }

  // Takes up `saved` if it fits. Without `verify_all`, damage in it is found only when that part is
  // read, and is thrown from there as CorruptionError.
  void Adopt(const SavedOverlay& saved, const StoreView& view, bool verify_all);
  // Folds in the commits up to the view. If `bounded`, returns false instead where they are so many
  // that a build is the better cure.
  bool Advance(const StoreView& view, const Context& context, bool bounded = false);
  // Call it after those two, for the same view, with `writer` taken before them.
  void Save(const OverlayWriter& writer, const StoreView& view, const Context& context) const;

 private:
  ModelRecord model_;
  std::shared_ptr<const LiveModel> live_;
  std::vector<uint64_t> ends_;      // the last revision that each layer holds
  std::vector<ModelRecord> saved_;  // the files of the first layers
  uint64_t revision_;
};

// Gives an overlay that has taken up the saved one and the latest view, or nothing if Advance
// refused.
using CatchUp = std::function<std::optional<Overlay>(std::shared_ptr<const StoreView>& view)>;

// Brings the saved overlay up to the latest commit; for the end of whatever wrote. It throws
// nothing: a failure only makes queries slower. Without `catch_up`, it starts from the files.
void SaveOverlay(const IndexDirectory& directory, const Context& context,
                 const CatchUp& catch_up = nullptr) noexcept;

}  // namespace rankfold
