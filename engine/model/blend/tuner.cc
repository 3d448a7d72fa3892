#include "engine/model/blend/tuner.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include "engine/analysis/metrics.h"
#include "engine/model/blend/row_system.h"
#include "engine/model/blend/trial.h"

namespace rankfold::blend {
namespace {

constexpr int64_t kFirstFactors = 64;
constexpr int64_t kMostFactors = 256;

// Small data is cut several ways, because one slice of it would choose by chance.
size_t FoldsFor(const Dataset& dataset, const Team& team) {
  const size_t wanted = 1 + 3000 / team.Total(dataset.matrix.rows());
  return std::clamp<size_t>(std::min(wanted, 400'000 / dataset.Entries(team)), 1, 3);
}

double ReportedGain(std::span<const size_t> ranks, size_t relevant) {
  return MeasureRanking(ranks, relevant, 20).ndcg;
}

// Like nDCG, but it hangs less on the first few places and has no edge, so chance moves it less.
double SteadyGain(std::span<const size_t> ranks, size_t relevant) {
  constexpr double kOffset = 8;
  double gain = 0;
  double ideal = 0;
  for (const size_t rank : ranks) gain += 1 / (static_cast<double>(rank) + kOffset);
  for (size_t rank = 0; rank < relevant; ++rank) ideal += 1 / (static_cast<double>(rank) + kOffset);
  return gain / ideal;
}

double Mean(const std::vector<double>& gains) {
  return std::accumulate(gains.begin(), gains.end(), 0.0) / static_cast<double>(gains.size());
}

// Whether `gains` exceed `others` by this fraction of them and by two standard errors.
bool ClearlyBetter(const std::vector<double>& gains, const std::vector<double>& others,
                   double margin) {
  const double difference = Mean(gains) - Mean(others);
  double squares = 0;
  for (size_t i = 0; i < gains.size(); ++i) {
    squares += std::pow(gains[i] - others[i] - difference, 2);
  }
  const double error = std::sqrt(squares) / static_cast<double>(gains.size());
  return difference > std::max(2 * error, margin * Mean(others));
}

// What settings must earn, as a fraction of their gain: a little for each doubling of a query's
// time, and a little for each departure from the plainest settings, which may be chance.
double Charge(const BlendSettings& settings, size_t items) {
  constexpr double kOtherWork = 2e6;  // of any query, in multiply-adds
  const double width = static_cast<double>(settings.spectral_rank + settings.factors) +
                       (settings.neighbour_weight > 0 ? 48 : 0);
  return 0.004 * std::log2(1 + width * static_cast<double>(items) / kOtherWork) +
         0.005 * (std::abs(settings.tilt) + std::abs(settings.neighbour_tilt) / 4);
}

// From a quarter of the time that the data spans, down.
std::vector<double> HalfLivesFor(const Dataset& dataset, Time latest, const Team& team) {
  constexpr double kDay = 86'400'000;
  Time earliest = latest;
  for (const Time time : dataset.times) {
    if (time != kNoTime) earliest = std::min(earliest, time);
  }
  earliest = team.Least(earliest);
  const double span = (static_cast<double>(latest) - static_cast<double>(earliest)) / kDay;
  std::vector<double> half_lives;
  for (double days = span / 4; days >= 1 && half_lives.size() < 4; days /= 4) {
    half_lives.push_back(std::round(days));
  }
  return half_lives;
}

// The settings one change away, in the weights, the spectral rank, the tilts or the trend.
std::vector<BlendSettings> StepsFrom(const BlendSettings& from, const std::vector<int64_t>& ranks) {
  std::vector<BlendSettings> steps;
  const auto set = [&](auto member, auto value) { steps.emplace_back(from).*member = value; };
  for (const auto member : {&BlendSettings::spectral_weight, &BlendSettings::factor_weight,
                            &BlendSettings::neighbour_weight}) {
    const double weight = from.*member;
    for (const double to :
         weight > 0 ? std::vector{0.0, weight / 2, weight * 2} : std::vector{0.25, 1.0})
      set(member, to);
  }
  for (const int64_t rank : ranks) {
    if (from.spectral_weight > 0) set(&BlendSettings::spectral_rank, rank);
  }
  for (const double change : {-0.2, 0.2}) {
    set(&BlendSettings::tilt, std::round(5 * (from.tilt + change)) / 5);
    if (from.neighbour_weight == 0) continue;
    set(&BlendSettings::neighbour_tilt, std::round(5 * (from.neighbour_tilt + 2 * change)) / 5);
  }
  if (from.trend_half_life > 0) {
    for (const double trend : {0.5, 1.0, 1.5}) set(&BlendSettings::trend, trend);
  }
  return steps;
}

// A signal without weight has no dimensions.
BlendSettings Trimmed(BlendSettings settings) {
  if (settings.spectral_weight == 0) settings.spectral_rank = 0;
  if (settings.factor_weight == 0) settings.factors = 0;
  return settings;
}

class Tuner {
 public:
  Tuner(std::deque<Trial>& trials, const Model& model, size_t most_dimensions)
      : trials_(trials),
        team_(trials.front().evidence().team()),
        model_(model),
        most_dimensions_(static_cast<int64_t>(most_dimensions)),
        best_{.half_life = model.options.half_life.value_or(0)} {
    ListRanks();
  }

  // Sparse data with many small communities needs far more singular vectors. It shows in that the
  // last doubling of the rank still gained much.
  void TuneDepth() {
    if (std::cmp_less(ranks_.back(), kFirstRank) || ranks_.back() == most_dimensions_) return;
    BlendSettings alone = best_;
    alone.spectral_weight = 1;
    alone.spectral_rank = ranks_.back();
    if (!LastDoublingGainedMuch(alone, &BlendSettings::spectral_rank)) return;
    for (Trial& trial : trials_) trial.Decompose(most_dimensions_);
    known_gains_.clear();
    ListRanks();
  }

  // Finds the confidence and the ridge at one width, for least squares alone.
  void TuneLeastSquares() {
    if (most_dimensions_ < static_cast<int64_t>(RowSystem::kWidthStep)) return;
    best_.factors = std::min<int64_t>(kFirstFactors, std::bit_floor<size_t>(MostFactors()));
    best_.factor_weight = 1;
    GridPoint point;
    best_ = AtGridPoint(point);
    Climb(point, &GridPoint::confidence);
    Climb(point, &GridPoint::ridge);
    SettleRidge(point);
  }

  // Climbs from the best of a few plain mixtures, by one change at a time.
  void TuneMixture() {
    std::vector<BlendSettings> starts;
    for (const double neighbour_weight : {0.0, 1.0}) {
      BlendSettings start = best_;
      start.neighbour_weight = neighbour_weight;
      start.spectral_rank = ranks_[ranks_.size() / 2];
      starts.push_back(start);
      start.factor_weight = 0;
      start.spectral_weight = 1;
      for (const int64_t rank : ranks_) starts.emplace_back(start).spectral_rank = rank;
    }
    best_ = starts.front();
    Improve(starts);
    TuneWidth();
    ClimbMixture();
  }

  // A tuned half-life makes a profile without times differ from the same one with them, so it must
  // gain much.
  void TuneHistories() {
    if (model_.kind == Kind::kEvents && model_.data.lowest < model_.data.highest) {
      TryValues(&BlendSettings::emphasis, {0.1, 1}, 0);
    }
    if (model_.options.half_life) return;
    const std::vector<double> days =
        HalfLivesFor(trials_.front().slice().rest, model_.data.latest, team_);
    TryValues(&BlendSettings::trend_half_life, days, 0.02);
    if (best_.trend_half_life > 0) ClimbMixture();
    TryValues(&BlendSettings::half_life, days, 0.1);
  }

  BlendSummary Summary() {
    Trial& first = trials_.front();
    const Dataset& rest = first.slice().rest;
    return {.settings = Trimmed(first.Unscaled(best_)),
            .tuned_entries = static_cast<int64_t>(model_.data.entries),
            .slice_users = static_cast<int64_t>(team_.Total(first.slice().probes.size())),
            .slice_is_latest = rest.HasTimes(team_),
            .ndcg = Mean(first.Measure(best_, ReportedGain)),
            .popularity_ndcg = Mean(first.MeasurePopularity(ReportedGain))};
  }

 private:
  static constexpr double kRidgeStep = 1.4;
  static constexpr double kLeastGain = 0.0005;

  struct GridPoint {
    int confidence = 0;
    int ridge = 0;
  };

  void ListRanks() {
    size_t most = trials_.front().rank();
    for (const Trial& trial : trials_) most = std::min(most, trial.rank());
    ranks_.clear();
    for (size_t rank = 16; rank < most; rank *= 2) ranks_.push_back(static_cast<int64_t>(rank));
    ranks_.push_back(static_cast<int64_t>(most));
  }

  int64_t MostFactors() const {
    const size_t useful = std::max(RowSystem::kWidthStep, trials_[0].evidence().smaller_side / 2);
    return std::min({most_dimensions_, kMostFactors, static_cast<int64_t>(useful)});
  }

  const std::vector<double>& Gains(const BlendSettings& settings) {
    std::vector<double>& gains = known_gains_[settings];
    if (!gains.empty()) return gains;
    for (Trial& trial : trials_) {
      const std::vector<double> own = trial.Measure(settings, SteadyGain);
      gains.insert(gains.end(), own.begin(), own.end());
    }
    return gains;
  }

  double Merit(const BlendSettings& settings) {
    const BlendSettings used = Trimmed(settings);
    const int64_t dimensions = used.spectral_rank + used.factors;
    const bool allowed = dimensions > 0 && dimensions <= most_dimensions_ &&
                         (used.factors > 0 || used.factor_weight == 0) && std::abs(used.tilt) <= 1;
    if (!allowed) return -1;
    return team_.Agree(Mean(Gains(used)) * (1 - Charge(used, trials_[0].evidence().items())));
  }

  // Takes the best of `others`, if it beats the present settings by this fraction.
  bool Improve(const std::vector<BlendSettings>& others, double margin = kLeastGain) {
    double least = Merit(best_) * (1 + margin);
    bool improved = false;
    for (const BlendSettings& other : others) {
      const double merit = Merit(other);
      if (merit <= least) continue;
      best_ = other;
      least = merit;
      improved = true;
    }
    return improved;
  }

  // The confidence and the ridge, these many steps from the first guess. The best ridge rises with
  // the confidence.
  BlendSettings AtGridPoint(GridPoint point) const {
    const DegreeScale& scale = trials_.front().evidence().scale;
    BlendSettings settings = best_;
    settings.confidence = 10 * std::pow(3, point.confidence);
    settings.ridge = 6 * std::pow(scale.typical_user * scale.typical_item, 0.3) *
                     std::pow(2.1, point.confidence) * std::pow(kRidgeStep, point.ridge);
    return team_.Agree(settings);
  }

  // Moves down one axis, or else up it, for as long as that gains.
  void Climb(GridPoint& point, int GridPoint::*axis) {
    constexpr int kMostSteps = 4;
    const int start = point.*axis;
    for (const int step : {-1, 1}) {
      GridPoint next = point;
      while (std::abs(next.*axis += step) <= kMostSteps && Improve({AtGridPoint(next)}, 0.003)) {
        point = next;
      }
      if (point.*axis != start) return;
    }
  }

  // The peak can be narrower than a step, so this moves to the top of a parabola through three.
  void SettleRidge(GridPoint point) {
    const double below = Merit(AtGridPoint({point.confidence, point.ridge - 1}));
    const double above = Merit(AtGridPoint({point.confidence, point.ridge + 1}));
    const double bend = 2 * Merit(best_) - below - above;
    if (bend <= 0) return;
    best_.ridge *= std::pow(kRidgeStep, std::clamp((above - below) / (2 * bend), -0.5, 0.5));
    best_ = team_.Agree(best_);
  }

  void ClimbMixture() {
    constexpr int kMostSteps = 10;
    for (int step = 0; step < kMostSteps; ++step) {
      if (!Improve(StepsFrom(best_, ranks_))) break;
    }
  }

  // Doubles the factors while that gains, and the doubling before it gained much.
  void TuneWidth() {
    while (best_.factor_weight > 0 && 2 * best_.factors <= MostFactors()) {
      const bool is_first = best_.factors <= kFirstFactors;
      if (!is_first && !LastDoublingGainedMuch(best_, &BlendSettings::factors)) return;
      BlendSettings wider = best_;
      wider.factors *= 2;
      // The ridge keeps spare factors harmless, and on small data chance can hide their gain.
      const double margin = is_first && trials_.size() > 1 ? -0.01 : kLeastGain;
      if (!Improve({wider}, margin)) return;
    }
  }

  bool LastDoublingGainedMuch(BlendSettings settings, int64_t BlendSettings::*width) {
    settings.neighbour_weight = 0;
    const std::vector<double>& wide = Gains(settings);
    settings.*width /= 2;
    return ClearlyBetter(wide, Gains(settings), 0.03);
  }

  // Takes the best of `values` that is clearly better than the present one.
  void TryValues(double BlendSettings::*member, const std::vector<double>& values, double margin) {
    const std::vector<double>& present = Gains(best_);
    double best_gain = 0;
    BlendSettings settings = best_;
    for (const double value : values) {
      settings.*member = value;
      const std::vector<double>& gains = Gains(settings);
      if (Mean(gains) > best_gain && ClearlyBetter(gains, present, margin)) {
        best_ = settings;
        best_gain = Mean(gains);
      }
    }
  }

  std::deque<Trial>& trials_;
  const Team& team_;
  const Model& model_;
  int64_t most_dimensions_;
  std::vector<int64_t> ranks_;
  std::map<BlendSettings, std::vector<double>> known_gains_;
  BlendSettings best_;
};

}  // namespace

size_t TuningMemory(const Dataset& dataset, const Team& team) {
  constexpr size_t kBytesPerEntry = 48;  // in the slice, and in a probe's history
  constexpr size_t kRememberedScores = 30;
  const double entries =
      Slice::FractionToSample(dataset, team) * static_cast<double>(dataset.matrix.values.size());
  const size_t probes = std::min(dataset.matrix.rows(), Slice::kMostProbes);
  return FoldsFor(dataset, team) *
         (static_cast<size_t>(entries) * kBytesPerEntry +
          probes * Shortlist::kLength * sizeof(float) * kRememberedScores);
}

std::optional<BlendSummary> TuneBlend(const Dataset& dataset, const Model& model,
                                      size_t most_dimensions, const Context& context) {
  Context quiet = context;
  quiet.on_progress = nullptr;
  const Team& team = *context.team;
  const size_t folds = FoldsFor(dataset, team);
  std::deque<Trial> trials;
  for (size_t fold = 0; fold < folds; ++fold) {
    Slice slice = Slice::Cut(dataset, model.options.seed, fold, team);
    if (!slice.CanTune(team)) break;
    context.Progress("tuning", 0.3 * static_cast<double>(fold) / static_cast<double>(folds));
    trials.emplace_back(std::move(slice), model, std::min(kFirstRank, most_dimensions), quiet);
  }
  if (trials.empty()) return std::nullopt;

  Tuner tuner(trials, model, most_dimensions);
  context.Progress("tuning", 0.3);
  tuner.TuneDepth();
  tuner.TuneLeastSquares();
  context.Progress("tuning", 0.6);
  tuner.TuneMixture();
  context.Progress("tuning", 0.9);
  tuner.TuneHistories();
  context.Progress("tuning", 1);
  BlendSummary summary = tuner.Summary();
  // The singular values that the ridge is weighed against grow as the root of the users. Whole
  // histories bear a little less ridge than the probes' cut ones, and newcomers gain from less.
  summary.settings.ridge *= 0.9 / std::sqrt(Slice::FractionToSample(dataset, team));
  return summary;
}

}  // namespace rankfold::blend
