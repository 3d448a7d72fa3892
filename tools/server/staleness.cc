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
  const bool rolled_back = is_new && model->revision < model_.revision;
  if (is_new) {
    *this = Staleness(limit_);
    model_ = *model;
    revision_ = first_revision_ = model->revision;
  }
  if (model != nullptr) CountChanges(view);
  revision_ = view.revision();
  if (rolled_back) {
    excused_ = counts_;
    first_revision_ = revision_;
  }
  last_write_ = Clock::now();
  if (!stale_since_ && IsStale(view)) stale_since_ = last_write_;
  return is_new;
}

void Staleness::CountChanges(const StoreView& view) {
  Touched touched = view.TouchedSince(revision_);
  for (const Axis axis : kAxes) {
    for (const Number number : touched.On(axis)) {
      counts_[Side(axis)] += touched_[Side(axis)].Contains(number) ? 0 : 1;
      touched_[Side(axis)].Insert(number);
    }
  }
}

bool Staleness::IsStale(const StoreView& view) const {
  if (view.model() == nullptr) return HasRows(view);
  const std::array counts = {counts_[0] - excused_[0], counts_[1] - excused_[1]};
  if (limit_) return counts[0] + counts[1] >= static_cast<uint64_t>(*limit_);
  for (size_t side = 0; side < counts.size(); ++side) {
    if (counts[side] > 0 && 10 * counts[side] >= view.state().next_number[side]) return true;
  }
  return counts[0] + counts[1] >= kMostChanges || revision_ - first_revision_ >= kMostChanges;
}

bool Staleness::IsDue() const {
  const Clock::time_point now = Clock::now();
  return stale_since_ &&
         (now - last_write_ >= kPauseInWrites || now - *stale_since_ >= kLongestWaitForPause);
}

}  // namespace rankfold
