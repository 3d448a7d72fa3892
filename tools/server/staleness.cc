#include "tools/server/staleness.h"

namespace rankfold {
namespace {

constexpr uint64_t kMostChanges = 100'000;
constexpr std::chrono::seconds kPauseInWrites(1);
constexpr std::chrono::seconds kLongestWaitForPause(10);

}  // namespace

bool Staleness::Update(const StoreView& view) {
  const ModelRecord* model = view.model();
  const bool is_new = model != nullptr && model->name != model_.name;
  if (!is_new && view.revision() == revision_) return false;
  if (is_new) {
    *this = Staleness(limit_);
    model_ = *model;
    since_build_ = {model->revision};
    if (view.state().rolled_back > 0) since_rollback_ = Tally{view.state().rolled_back};
  }
  if (model != nullptr) since_build_.Update(view);
  if (model != nullptr && since_rollback_) since_rollback_->Update(view);
  revision_ = view.revision();
  last_write_ = Clock::now();
  if (!stale_since_ && IsStale(view)) stale_since_ = last_write_;
  return is_new;
}

void Staleness::Tally::Update(const StoreView& view) {
  Touched newer = view.TouchedSince(end);
  for (const Axis axis : kAxes) {
    for (const Number number : newer.On(axis)) {
      counts[Side(axis)] += touched[Side(axis)].Contains(number) ? 0 : 1;
      touched[Side(axis)].Insert(number);
    }
  }
  end = view.revision();
}

bool Staleness::IsStale(const StoreView& view) const {
  if (view.model() == nullptr) return HasRows(view);
  const Tally& tally = since_rollback_ ? *since_rollback_ : since_build_;
  const std::array<uint64_t, 2>& counts = tally.counts;
  if (limit_) return counts[0] + counts[1] >= static_cast<uint64_t>(*limit_);
  for (size_t side = 0; side < counts.size(); ++side) {
    if (counts[side] > 0 && 10 * counts[side] >= view.state().next_number[side]) return true;
  }
  return counts[0] + counts[1] >= kMostChanges || tally.end - tally.start >= kMostChanges;
}

bool Staleness::IsDue() const {
  const Clock::time_point now = Clock::now();
  return stale_since_ &&
         (now - last_write_ >= kPauseInWrites || now - *stale_since_ >= kLongestWaitForPause);
}

}  // namespace rankfold
