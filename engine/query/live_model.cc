#include "engine/query/live_model.h"

#include <mutex>
#include <utility>

#include "engine/query/content.h"

namespace rankfold {
namespace {

// That part of each layer where it is not empty.
template <class Part>
std::vector<const Part*> PartsOf(const Layers& layers, Part Layer::*part) {
  std::vector<const Part*> parts;
  for (const auto& layer : layers) {
    if (((*layer).*part).covered.size() > 0) parts.push_back(&((*layer).*part));
  }
  return parts;
}

}  // namespace

// What all revisions of one model share.
struct LiveModel::Fitted {
  explicit Fitted(Model fitted) : model(std::move(fitted)) {}

  Model model;
  std::unique_ptr<Folder> folder = MakeFolder(model);
  std::unique_ptr<Predictor> predictor = MakePredictor(model);
  mutable LazyContent content;
};

LiveModel::LiveModel(Model model)
    : LiveModel(std::make_shared<const Fitted>(std::move(model)), {}) {}

LiveModel::LiveModel(const LiveModel& other, Layers layers)
    : LiveModel(other.fitted_, std::move(layers)) {}

LiveModel::LiveModel(std::shared_ptr<const Fitted> fitted, Layers layers)
    : fitted_(std::move(fitted)),
      layers_(std::move(layers)),
      names_{LiveNames(model().row_names, PartsOf(layers_, &Layer::row_names)),
             LiveNames(model().column_names, PartsOf(layers_, &Layer::column_names))},
      spaces_{Space(model().rows, names_[0].size(), PartsOf(layers_, &Layer::rows)),
              Space(model().columns, names_[1].size(), PartsOf(layers_, &Layer::columns))} {}

LiveModel::~LiveModel() = default;

const Model& LiveModel::model() const { return fitted_->model; }
const Folder& LiveModel::folder() const { return *fitted_->folder; }
const Predictor* LiveModel::predictor() const { return fitted_->predictor.get(); }

SparseVector LiveModel::ContentNeighbours(Position item) const {
  std::vector<const ContentIndex*> parts;
  const auto add = [&](LazyContent& content, const Catalog& items) {
    std::call_once(content.made, [&] {
      content.index = std::make_shared<ContentIndex>(items, parts.empty() ? nullptr : parts[0]);
    });
    parts.push_back(content.index.get());
  };
  add(fitted_->content, model().column_names);
  for (const auto& layer : layers_) {
    if (layer->column_names.covered.size() > 0) add(*layer->content, layer->column_names.names);
  }
  return ContentIndex::Neighbours(parts, item, names(Axis::kColumns), space(Axis::kColumns));
}

PositionSet LiveModel::ChangedRows() const {
  const std::vector<const Folded*>& layers = space(Axis::kRows).layers();
  if (layers.size() == 1) return layers[0]->covered;
  std::vector<Position> rows;
  for (const Folded* layer : layers) {
    const std::span<const Position> own = layer->covered.members.Read();
    rows.insert(rows.end(), own.begin(), own.end());
  }
  return PositionSet::From(rows);
}

}  // namespace rankfold
