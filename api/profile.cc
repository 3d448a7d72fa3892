#include "api/profile.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>

#include "api/snapshot.h"
#include "api/titles.h"
#include "engine/model/weighting.h"

namespace rankfold {
namespace {

enum class Taste { kLike, kDislike, kValue };

// What a cell holds once `taste` is added to it. `before` is 0 where there was none.
double ValueAfter(const Model& model, Taste taste, double value, double before) {
  const DataSummary& data = model.data;
  if (model.kind != Kind::kRatings) {
    const double like = data.typical == 0 ? 1 : std::abs(data.typical);
    if (taste == Taste::kValue) return model.kind == Kind::kEvents ? before + value : value;
    return taste == Taste::kLike ? std::max(before, like) : -like;
  }
  if (taste == Taste::kValue) return value;
  if (taste == Taste::kLike) return data.highest;
  return data.lowest < data.highest ? data.lowest
                                    : data.lowest - std::max(1.0, std::abs(data.lowest));
}

// An id may hold '=' itself.
std::pair<std::string, double> SplitRating(const std::string& text) {
  const size_t equals = text.rfind('=');
  double value = 0;
  if (equals == std::string::npos || equals == 0 ||
      !absl::SimpleAtod(text.substr(equals + 1), &value) || !std::isfinite(value)) {
    throw UsageError("--rate takes ITEM=VALUE with a finite number, such as 318=4.5, not \"{}\"",
                     text);
  }
  return {text.substr(0, equals), value};
}

}  // namespace

Profile ReadProfile(const Snapshot& snapshot, const ProfileOptions& options,
                    const Context& context) {
  Profile profile;
  std::vector<Cell>& history = profile.history;
  if (options.user) {
    if (const auto row = snapshot.Find(Axis::kRows, *options.user)) {
      history = snapshot.ReadHistory(*row);
    }
  }
  // Tastes count as of the history's latest entry: the most recent, without ageing the others.
  const Time latest = LatestTime(history);

  const auto add = [&](std::string_view id, Taste taste, double value) {
    const std::optional<Position> item = snapshot.FindPlaced(id);
    if (!item) {
      profile.ignored.emplace_back(id);
      return;
    }
    auto cell = std::ranges::lower_bound(history, *item, {}, &Cell::position);
    if (cell == history.end() || cell->position != *item) cell = history.insert(cell, {*item});
    *cell = {*item, ValueAfter(snapshot.model(), taste, value, cell->value), latest};
    const bool returned = snapshot.kind() == Kind::kEvents && taste == Taste::kValue;
    if (returned && cell->value <= 0) history.erase(cell);
  };
  const auto id_of = [&](const std::string& title) {
    return snapshot.live()
        .names(Axis::kColumns)
        .Id(ResolveTitle(snapshot, Axis::kColumns, title, context));
  };
  for (const std::string& id : options.like) add(id, Taste::kLike, 0);
  for (const std::string& title : options.like_title) add(id_of(title), Taste::kLike, 0);
  for (const std::string& id : options.dislike) add(id, Taste::kDislike, 0);
  for (const std::string& title : options.dislike_title) add(id_of(title), Taste::kDislike, 0);
  for (const std::string& text : options.rate) {
    const auto [id, value] = SplitRating(text);
    add(id, Taste::kValue, value);
  }
  return profile;
}

}  // namespace rankfold
