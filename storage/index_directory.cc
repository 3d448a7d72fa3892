#include "storage/index_directory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "engine/base/error.h"
#include "storage/commit.h"
#include "storage/layout.h"
#include "storage/model_file.h"
#include "storage/writer.h"

namespace rankfold {
namespace {

void CreateStore(const std::string& root, const std::string& id) {
  Database database(StoreFolder(root), Database::Mode::kCreate);
  const Operation state{Action::kPut, Key(Area::kState), Encode(StoreState{})};
  database.Write({&state, 1});
  database.SyncLog();
  const File revision(RevisionPath(root), O_WRONLY | O_CREAT);
  WriteRevision(revision, {id, 0});
  revision.Sync();
}

bool IsIntact(const std::string& root, const ModelRecord& model) {
  try {
    ModelHandle(root, model).Map(/*verify_all=*/true);
    return true;
  } catch (const CorruptionError&) {
    return false;
  }
}

// Drops the log up to the oldest kept model. Only the holder of the build lock may, since no build
// is then reading an older revision.
void TrimLog(Commit& commit) {
  StoreState& state = commit.state();
  uint64_t start = state.revision;
  for (const ModelRecord& model : state.models) start = std::min(start, model.revision);
  while (state.log_start < start) commit.Delete(WideKey(Area::kLog, ++state.log_start));
}

}  // namespace

std::unique_ptr<IndexDirectory> IndexDirectory::Open(const std::string& path,
                                                     const OpenOptions& options) {
  std::string root = AbsolutePath(path);
  return std::unique_ptr<IndexDirectory>(
      new IndexDirectory(path, std::move(root), ReadIndexId(path), options));
}

void IndexDirectory::OpenOrCreate(const std::string& path, const Context& context,
                                  const std::function<void(IndexDirectory&)>& work) {
  const std::string id = RandomName();
  const bool created = CreateIndex(path, id, context, [&](const std::string& root) {
    CreateStore(root, id);
    IndexDirectory directory(path, root, id, {});
    work(directory);
  });
  if (!created) work(*Open(path));
}

void IndexDirectory::Create(const std::string& path) {
  OpenOrCreate(path, {}, [](IndexDirectory& /*directory*/) {});
}

IndexDirectory::IndexDirectory(std::string path, std::string root, std::string id,
                               const OpenOptions& options)
    : path_(std::move(path)),
      root_(std::move(root)),
      id_(std::move(id)),
      options_(options),
      watch_(std::make_unique<RevisionWatch>(root_)),
      writer_(std::make_unique<Writer>(Writer::Settings{
          path_, root_, id_, options.patience, [this](auto view) { Adopt(std::move(view)); }})) {
  View();
}

IndexDirectory::~IndexDirectory() = default;

void IndexDirectory::RequireOutside(const std::string& target, std::string_view what) const {
  if ((AbsolutePath(target) + "/").starts_with(root_ + "/")) {
    throw UsageError("the {} must lie outside {}", what, path_);
  }
}

std::shared_ptr<const StoreView> IndexDirectory::View() const {
  const std::lock_guard lock(mutex_);
  const RevisionStamp& stamp = watch_->Read();
  if (stamp.index_id != id_) {
    if (view_) {
      throw StateError("{} was replaced by another index: restart the server, or open it again",
                       path_);
    }
    throw CorruptionError("{0}/format is damaged, or {0}/revision is of another index", path_);
  }
  if (!view_ || view_->revision() < stamp.revision) view_ = OpenView();
  return view_;
}

std::shared_ptr<const StoreView> IndexDirectory::OpenView() const {
  while (true) {
    const uint64_t promised = watch_->Read().revision;
    auto database = std::make_shared<Database>(StoreFolder(root_), Database::Mode::kRead);
    auto view = std::make_shared<StoreView>(std::make_unique<DatabaseSnapshot>(std::move(database)),
                                            root_, view_.get());
    RequireRevision(root_, view->revision(), promised);
    // A model's file is removed only after the commit that drops it has been announced.
    const bool overtaken = view->model() != nullptr && view->model_handle()->is_missing() &&
                           watch_->Read().revision > view->revision();
    if (!overtaken) return view;
  }
}

void IndexDirectory::Adopt(std::shared_ptr<const StoreView> view) const {
  const std::lock_guard lock(mutex_);
  if (view->revision() >= view_->revision()) view_.swap(view);
}

Writer& IndexDirectory::writer() {
  if (options_.read_only) throw StateError("{} is open read-only", path_);
  // A store found damaged or replaced is not opened for writing, which would cover the traces.
  View();
  return *writer_;
}

void IndexDirectory::Write(const Context& context,
                           const std::function<void(const StoreView&, Commit&)>& fill) {
  writer().Write(context, fill);
}

File IndexDirectory::LockBuild(const Context& context) {
  writer();
  File lock(root_ + "/build.lock", O_RDWR | O_CREAT);
  Wait("another process is building a model of " + path_, options_.patience, context).Lock(lock);
  return lock;
}

void IndexDirectory::Publish(const ArrayTable& model, uint64_t revision, const Context& context) {
  Writer& store = writer();
  const ModelRecord record = WriteModelFile(root_, model, revision, context);
  bool offered = false;
  try {
    store.Write(context, [&](const StoreView& view, Commit& commit) {
      const std::vector<ModelRecord>& old = view.state().models;
      const auto previous = std::find_if(old.begin(), old.end(),
                                         [&](const ModelRecord& m) { return IsIntact(root_, m); });
      commit.state().models = {record};
      commit.state().rolled_back = 0;
      if (previous != old.end()) commit.state().models.push_back(*previous);
      TrimLog(commit);
      context.CheckCancelled();
      offered = true;
    });
  } catch (...) {
    // If the commit may have landed the file stays, and the next build removes it if it is unused.
    if (!offered) unlink((ModelFolder(root_) + "/" + record.name).c_str());
    throw;
  }
  RemoveUnusedModels();
}

ModelRecord IndexDirectory::Rollback(const Context& context) {
  std::vector<ModelRecord> models;
  Write(context, [&](const StoreView& view, Commit& commit) {
    models = view.state().models;
    if (models.size() < 2) throw StateError("{} has no earlier model to go back to", path_);
    ModelHandle(root_, models[1]).Map(/*verify_all=*/true);
    commit.state().models = {models[1]};
    commit.state().rolled_back = view.revision();
  });
  unlink((ModelFolder(root_) + "/" + models[0].name).c_str());
  return models[1];
}

void IndexDirectory::Scrub(uint64_t revision, const Context& context) {
  const File lock = LockBuild(context);
  Write(context, [&](const StoreView& /*view*/, Commit& commit) {
    std::erase_if(commit.state().models,
                  [&](const ModelRecord& m) { return m.revision < revision; });
    TrimLog(commit);
  });
  if (!RemoveUnusedModels()) throw Error("cannot remove the old models of {}", path_);
  writer().Rewrite(context);
}

// Needs the build lock.
bool IndexDirectory::RemoveUnusedModels() const {
  const std::shared_ptr<const StoreView> view = View();
  std::vector<std::string> kept;
  for (const ModelRecord& model : view->state().models) kept.push_back(model.name);
  return ClearFolder(ModelFolder(root_), kept);
}

}  // namespace rankfold
