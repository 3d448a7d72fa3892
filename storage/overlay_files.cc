#include "storage/overlay_files.h"

#include <fcntl.h>

#include "engine/base/error.h"
#include "storage/bytes.h"
#include "storage/layout.h"
#include "storage/model_file.h"

namespace rankfold {
namespace {

// The number rises with every change to what a layer holds, or to how anything is folded in.
constexpr std::string_view kOverlayMagic = "rankfold overlay 1\n";
constexpr const char* kOverlayList = "current";
constexpr uint64_t kLongestOverlayList = 65536;

std::string GivenUpName(const ModelRecord& model) { return model.name + ".too-many"; }

File OpenFolder(const std::string& path) {
  MakeFolder(path);
  return {path, O_RDONLY | O_DIRECTORY};
}

}  // namespace

SavedOverlay SavedOverlay::Open(const std::string& root) try {
  const std::string folder = OverlayFolder(root) + "/";
  while (std::optional<File> list = File::OpenIfPresent(folder + kOverlayList)) {
    std::string bytes;
    list->Read(0, std::min(list->Size(), kLongestOverlayList), bytes);
    ByteReader reader(bytes);
    if (reader.Take(kOverlayMagic.size()) != kOverlayMagic) break;
    const auto checksum = reader.TakeNumber<uint64_t>();
    if (checksum != Checksum(bytes.substr(kOverlayMagic.size() + sizeof(checksum)))) break;
    SavedOverlay saved;
    saved.model_ = reader.TakeString();
    saved.stamp_ = reader.TakeNumber<uint64_t>();
    saved.layers_ = TakeModelRecords(reader);
    for (const ModelRecord& layer : saved.layers_) {
      if (std::optional<File> file = File::OpenIfPresent(folder + layer.name)) {
        const uint64_t size = file->Size();
        saved.files_.push_back({layer.name, std::move(*file), size});
      }
    }
    if (saved.files_.size() == saved.layers_.size()) {
      saved.files_.push_back({kOverlayList, std::move(*list), bytes.size()});
      return saved;
    }
    // A layer is removed only after the list that drops it is in place.
    if (list->IsStillNamed()) break;
  }
  return {};
} catch (const Error&) {
  return {};
}

bool SavedOverlay::Fits(const ModelRecord& model, const StoreView& view) const {
  return !layers_.empty() && model_ == model.name &&
         view.StampOf(layers_.back().revision) == stamp_;
}

ArrayTable SavedOverlay::Map(size_t layer, bool verify_all) const {
  return MapArrayFile(files_[layer].file, layers_[layer].checksum, verify_all);
}

std::vector<LiveFile> SavedOverlay::TakeFiles() && { return std::move(files_); }

OverlayWriter::OverlayWriter(const std::string& root, const Context& context)
    : folder_(OverlayFolder(root)), lock_(OpenFolder(folder_)) {
  Wait("another process is folding in changes", std::nullopt, context).Lock(lock_);
}

void OverlayWriter::Save(std::vector<ModelRecord> below, const ArrayTable& layer,
                         const StoreView& view, const Context& context) const {
  const std::string name = fmt::format("{}-{}.layer", view.revision(), RandomName());
  NewFile file(folder_ + "/" + name);
  below.push_back({name, view.revision(), WriteArrayFile(file, layer, context)});
  file.Keep(/*sync=*/false);

  std::string body;
  AppendString(body, view.model()->name);
  AppendNumber(body, view.StampOf(view.revision()).value_or(0));
  AppendModelRecords(body, below);
  std::string bytes(kOverlayMagic);
  AppendNumber(bytes, Checksum(body));
  NewFile list(folder_ + "/" + kOverlayList);
  list.Append(bytes + body);
  list.Keep(/*sync=*/false);

  std::vector<std::string> kept = {kOverlayList};
  for (const ModelRecord& record : below) kept.push_back(record.name);
  ClearFolder(folder_, kept);
}

bool OverlayWriter::Clear() const { return ClearFolder(folder_); }

void OverlayWriter::GiveUp(const ModelRecord& model) const {
  Clear();
  NewFile(folder_ + "/" + GivenUpName(model)).Keep(/*sync=*/false);
}

bool OverlayWriter::HasGivenUp(const ModelRecord& model) const {
  return Exists(folder_ + "/" + GivenUpName(model));
}

}  // namespace rankfold
