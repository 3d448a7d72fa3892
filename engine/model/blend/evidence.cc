#include "engine/model/blend/evidence.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/linalg/distributed.h"
#include "engine/model/weighting.h"

namespace rankfold::blend {
namespace {

// Even the lowest rating, or the oldest entry, says which items go together.
constexpr double kLeastStrength = 0.05;
constexpr double kLeastFade = 1e-4;

std::vector<float> Degrees(const SparseView<float>& matrix) {
  std::vector<float> degrees(matrix.rows());
  for (size_t i = 0; i < degrees.size(); ++i) degrees[i] = DegreeOf(matrix.Row(i).values);
  return degrees;
}

double TypicalDegree(const std::vector<float>& degrees, const Team& team) {
  double logs = 0;
  double total = 0;
  for (const double degree : degrees) {
    logs += degree * std::log(degree + DegreeScale::kDamping);
    total += degree;
  }
  logs = team.Total(logs);
  return team.Agree(std::exp(logs / team.Total(total)));
}

}  // namespace

Preference::Preference(const Model& model)
    : kind_(model.kind),
      data_(model.data),
      half_life_(model.options.half_life.value_or(0)),
      mean_square_(std::max(0.2, std::pow(Level(data_.mean), 2))) {}

double Preference::Level(double rating) const {
  if (rating >= data_.highest) return 1;
  if (rating <= data_.lowest) return 0;
  return (rating / 2 - data_.lowest / 2) / (data_.highest / 2 - data_.lowest / 2);
}

double Preference::DampedCount(double total, double power) const {
  if (total == data_.typical) return 1;
  return std::pow(std::clamp(std::log2(1 + total / data_.typical), 1e-3, 16.0), power);
}

float Preference::Strength(double value, Time time) const {
  const double strength = kind_ == Kind::kRatings
                              ? std::max(std::pow(Level(value), 2), kLeastStrength) / mean_square_
                              : DampedCount(value, 0.25);
  return static_cast<float>(strength * std::max(Fade(time, data_.latest, half_life_), kLeastFade));
}

std::vector<float> Preference::Opinions(History history, const BlendSettings& settings) const {
  constexpr double kNeutral = 0.4;
  const Time latest = LatestTime(history);
  std::vector<float> opinions(history.size());
  for (size_t i = 0; i < history.size(); ++i) {
    const Cell& cell = history[i];
    double opinion = 0;
    if (kind_ == Kind::kRatings) {
      const double level = Level(cell.value);
      opinion = level < kNeutral
                    ? level - kNeutral
                    : (level * level - kNeutral * kNeutral) / (1 - kNeutral * kNeutral);
      opinion /= mean_square_;
    } else if (cell.value != 0) {
      opinion = std::copysign(DampedCount(std::abs(cell.value), settings.emphasis), cell.value);
    }
    if (settings.half_life > 0)
      opinion *= std::max(Fade(cell.time, latest, settings.half_life), kLeastFade);
    opinions[i] = static_cast<float>(opinion);
  }
  return opinions;
}

float DegreeOf(std::span<const float> weights) {
  double degree = 0;
  for (const float weight : weights) degree += std::abs(weight);
  return static_cast<float>(degree);
}

Evidence Evidence::Weigh(const Dataset& dataset, const Preference& preference,
                         const Context& context) {
  const std::vector<double>& values = dataset.matrix.values;
  Evidence evidence{.dataset = &dataset, .strengths = std::vector<float>(values.size())};
  context.ParallelFor(values.size(), 1 << 16, [&](size_t begin, size_t end, int /*thread*/) {
    for (size_t e = begin; e < end; ++e) {
      evidence.strengths[e] =
          preference.Strength(values[e], dataset.times.empty() ? kNoTime : dataset.times[e]);
    }
  });
  const Team& team = *context.team;
  evidence.by_item = Transpose(evidence.ByUser(), context);
  evidence.user_shares = Shares::Counted(team, dataset.matrix.rows());
  evidence.item_shares = BalanceParts(evidence.by_item.offsets, team);
  if (team.size() > 1)
    evidence.joined_items = JoinParts(evidence.by_item.View(), evidence.item_shares);
  evidence.item_entries = team.Join(RowLengths(evidence.OwnItems().offsets));
  evidence.user_degrees = Degrees(evidence.ByUser());
  const std::vector<float> own_item_degrees = Degrees(evidence.OwnItems());
  evidence.item_degrees = team.Join(own_item_degrees);
  evidence.scale = {TypicalDegree(evidence.user_degrees, team),
                    TypicalDegree(own_item_degrees, team)};
  for (const float degree : evidence.item_degrees) {
    evidence.reaches.push_back(evidence.scale.Reach(degree));
  }
  const auto in_use = [&](const std::vector<float>& degrees) {
    return team.Total(degrees.size() - std::ranges::count(degrees, 0.0F));
  };
  evidence.smaller_side = std::min(in_use(evidence.user_degrees), in_use(own_item_degrees));
  return evidence;
}

Svd Evidence::Decompose(const SvdOptions& options, const Context& context) const {
  const SparseView<float> matrix = ByUser();
  std::vector<double> values(strengths.size());
  context.ParallelFor(users(), 1024, [&](size_t begin, size_t end, int /*thread*/) {
    for (size_t user = begin; user < end; ++user) {
      const double user_degree = user_degrees[user] + DegreeScale::kDamping;
      for (size_t e = matrix.offsets[user]; e < matrix.offsets[user + 1]; ++e) {
        const double item_degree = item_degrees[matrix.indices[e]] + DegreeScale::kDamping;
        values[e] = strengths[e] / std::sqrt(user_degree * item_degree);
      }
    }
  });
  return TruncatedSvd(matrix.WithValues(values), options, context);
}

Trends Trends::Measure(const Evidence& evidence, double half_life) {
  const Dataset& dataset = *evidence.dataset;
  Trends trends{.rises = std::vector<float>(evidence.items(), 1)};
  if (half_life == 0 || !dataset.HasTimes(evidence.team())) return trends;
  const Time now = dataset.LatestTime(evidence.team());
  std::vector<double> recent(evidence.items());
  for (size_t e = 0; e < dataset.times.size(); ++e) {
    recent[dataset.matrix.indices[e]] +=
        evidence.strengths[e] * Fade(dataset.times[e], now, half_life);
  }
  evidence.team().Sum(recent);
  const std::vector<float>& degrees = evidence.item_degrees;
  trends.recent_share = std::accumulate(recent.begin(), recent.end(), 1.0) /
                        std::accumulate(degrees.begin(), degrees.end(), 1.0);
  for (size_t item = 0; item < recent.size(); ++item) {
    trends.rises[item] = Rise(degrees[item], recent[item], trends.recent_share);
  }
  return trends;
}

float Trends::Rise(double degree, double recent, double recent_share) {
  constexpr double kPriorEntries = 3;
  return static_cast<float>((recent + kPriorEntries) / (degree * recent_share + kPriorEntries));
}

}  // namespace rankfold::blend
