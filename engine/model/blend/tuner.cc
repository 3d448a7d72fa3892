#include "engine/model/blend/tuner.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "engine/model/blend/mixture.h"
#include "engine/model/blend/row_system.h"
#include "engine/model/blend/trial.h"

namespace rankfold::blend {
namespace {

constexpr size_t kFirstRank = 128;
constexpr size_t kFirstFactors = 64;

// Whether `gains` exceed `others` by this fraction of them and by two standard errors.
bool ClearlyBetter(const std::vector<double>& gains, const std::vector<double>& others,
                   double margin) {
  const double difference = MeanGain(gains) - MeanGain(others);
  double squares = 0;
  for (size_t i = 0; i < gains.size(); ++i) {
    squares += std::pow(gains[i] - others[i] - difference, 2);
  }
  const double error = std::sqrt(squares) / static_cast<double>(gains.size());
  return difference > std::max(2 * error, margin * MeanGain(others));
}

// 8, 16, 32, 48, 64, 96, 128 and so on, ending with `most`.
std::vector<size_t> RanksUpTo(size_t most) {
  std::vector<size_t> ranks;
  for (size_t rank = 8; rank < most; rank *= 2) {
    ranks.push_back(rank);
    if (rank >= 32 && rank * 3 / 2 < most) ranks.push_back(rank * 3 / 2);
  }
  ranks.push_back(most);
  return ranks;
}

// Half-lives from a quarter of the time that the data spans, down.
std::vector<double> HalfLivesFor(const Dataset& dataset, Time latest) {
  constexpr double kDay = 86'400'000;
  Time earliest = latest;
  for (const Time time : dataset.times) {
    if (time != kNoTime) earliest = std::min(earliest, time);
  }
  const double span = (static_cast<double>(latest) - static_cast<double>(earliest)) / kDay;
  std::vector<double> half_lives;
  for (double days = span / 4; days >= 1 && half_lives.size() < 4; days /= 4) {
    half_lives.push_back(std::round(days));
  }
  return half_lives;
}

class Tuner {
 public:
  Tuner(const Slice& slice, const Model& model, size_t most_dimensions, const Context& context)
      : slice_(slice),
        model_(model),
        context_(context),
        preference_(model),
        evidence_(Evidence::Weigh(slice.rest, preference_, context)),
        most_dimensions_(most_dimensions),
        most_rank_(std::min(most_dimensions, MostSpectralRank(evidence_.SmallerSide()))),
        svd_(Decompose(std::min(kFirstRank, most_rank_))),
        trial_(slice, evidence_, preference_, svd_, model.options.seed, context),
        mixer_(trial_.shortlist(), evidence_.reaches, most_dimensions),
        settings_{.half_life = model.options.half_life.value_or(0)} {}

  // Scores every rank, and decomposes again, further, if the last vectors still gain much.
  void TrySpectral() {
    ScoreRanks();
    if (svd_.singular_values.size() < kFirstRank || most_rank_ == kFirstRank) return;
    const std::vector<Signal>& signals = mixer_.spectral.signals;
    if (!ClearlyBetter(Gains(signals.back()), Gains(signals[signals.size() - 3]), 0.03)) return;
    svd_ = Decompose(most_rank_);
    ScoreRanks();
  }

  // Searches for the confidence and the ridge at one width, then tries other widths.
  void TryLeastSquares() {
    const size_t most = std::min({most_dimensions_, kMostFactors, svd_.singular_values.size()});
    if (most < RowSystem::kWidthStep) return;
    const size_t first = std::min(kFirstFactors, std::bit_floor(most));
    SearchLeastSquares(first);
    if (first > RowSystem::kWidthStep) AddFactors(first / 2);
    for (size_t factors = 2 * first; factors <= most; factors *= 2) {
      AddFactors(factors);
      const std::vector<Signal>& signals = mixer_.factors.signals;
      if (!ClearlyBetter(Gains(signals.back()), Gains(signals[signals.size() - 2]), 0.02)) break;
    }
  }

  void Mix() {
    mixer_.neighbours = trial_.Neighbours(settings_);
    mixture_ = mixer_.Best();
  }

  // Tries other ways to weigh a history. A tuned half-life makes a profile without times differ
  // from the same one with them, so it must gain much.
  void TryHistoryWeights() {
    if (model_.kind == Kind::kEvents && model_.data.lowest < model_.data.highest) {
      TryValues(&BlendSettings::emphasis, {0.1, 1}, 0);
    }
    if (!model_.options.half_life) {
      TryValues(&BlendSettings::half_life, HalfLivesFor(slice_.rest, model_.data.latest), 0.1);
    }
  }

  void TryTrends() {
    if (model_.options.half_life) return;
    const std::vector<double> plain = mixer_.Measure(mixture_);
    double best = 0;
    for (const double half_life : HalfLivesFor(slice_.rest, model_.data.latest)) {
      const std::vector<double> gains = MeasureWithTrend(half_life, Mixer::kDepth);
      if (MeanGain(gains) > best && ClearlyBetter(gains, plain, 0.02)) {
        best = MeanGain(gains);
        settings_.trend_half_life = half_life;
      }
    }
  }

  BlendSummary Summary() const {
    constexpr size_t kReportedDepth = 20;
    BlendSummary summary{
        .settings = settings_,
        .tuned_entries = static_cast<int64_t>(model_.data.entries),
        .slice_users = static_cast<int64_t>(slice_.probes.size()),
        .slice_is_latest = !slice_.rest.times.empty(),
        .ndcg = MeanGain(MeasureWithTrend(settings_.trend_half_life, kReportedDepth)),
        .popularity_ndcg = MeanGain(Gains(trial_.Popularity(), kReportedDepth))};
    mixer_.Describe(mixture_, summary.settings);
    // R's singular values, which the ridge is weighed against, grow as the root of the users.
    summary.settings.ridge /= std::sqrt(slice_.sampled);
    return summary;
  }

 private:
  Svd Decompose(size_t rank) const {
    const uint64_t seed = model_.options.seed;
    return evidence_.Decompose({.rank = rank, .tolerance = 0.03, .seed = seed, .verify = false},
                               context_);
  }

  std::vector<double> Gains(const Signal& signal, size_t depth = Mixer::kDepth) const {
    return trial_.shortlist().Measure({{{1, &signal.scores}}}, nullptr, depth);
  }

  std::vector<double> MeasureWithTrend(double half_life, size_t depth) const {
    return mixer_.Measure(mixture_, depth,
                          Trends::Measure(evidence_, model_.data.latest, half_life).boosts);
  }

  void ScoreRanks() {
    mixer_.spectral.dimensions = RanksUpTo(svd_.singular_values.size());
    mixer_.spectral.signals = trial_.Spectral(svd_, mixer_.spectral.dimensions, settings_);
  }

  // Climbs on a grid. The best ridge rises with the confidence, so one axis moves both.
  void SearchLeastSquares(size_t factors) {
    const double base_ridge =
        4 * std::pow(evidence_.scale.typical_user * evidence_.scale.typical_item, 0.3);
    std::map<std::pair<int, int>, double> tried;
    std::pair best = {0, 0};
    const auto improves = [&](std::pair<int, int> point) {
      if (tried.contains(point) || std::abs(point.first) > 3 || std::abs(point.second) > 4)
        return false;
      const double confidence = 10 * std::pow(3, point.first);
      const double ridge = base_ridge * std::pow(2.1, point.first) * std::pow(1.5, point.second);
      LeastSquaresFit fit =
          FitLeastSquares(evidence_, svd_, {factors, confidence, ridge}, context_);
      Signal signal = trial_.LeastSquares(fit, confidence, settings_);
      tried[point] = MeanGain(Gains(signal));
      if (point != best && tried[point] <= tried[best]) return false;
      best = point;
      settings_.confidence = confidence;
      settings_.ridge = ridge;
      fits_[factors] = std::move(fit);
      mixer_.factors.dimensions = {factors};
      mixer_.factors.signals.assign(1, signal);
      return true;
    };
    improves(best);
    for (const std::pair<int, int>& step : {std::pair{0, 1}, {0, -1}, {1, 0}, {-1, 0}}) {
      while (improves({best.first + step.first, best.second + step.second})) continue;
    }
  }

  void AddFactors(size_t factors) {
    const LeastSquaresFit& fit = fits_[factors] = FitLeastSquares(
        evidence_, svd_, {factors, settings_.confidence, settings_.ridge}, context_);
    SignalLadder& ladder = mixer_.factors;
    const auto step =
        std::ranges::lower_bound(ladder.dimensions, factors) - ladder.dimensions.begin();
    ladder.dimensions.insert(ladder.dimensions.begin() + step, factors);
    ladder.signals.insert(ladder.signals.begin() + step,
                          trial_.LeastSquares(fit, settings_.confidence, settings_));
  }

  // Scores the mixture's signals again, with histories weighed by the present settings.
  std::vector<double> Rescore() {
    if (mixture_.neighbour_weight > 0) mixer_.neighbours = trial_.Neighbours(settings_);
    if (mixture_.spectral_weight > 0) {
      const size_t rank = mixer_.spectral.dimensions[mixture_.spectral];
      mixer_.spectral.signals[mixture_.spectral] =
          std::move(trial_.Spectral(svd_, {{rank}}, settings_).front());
    }
    if (mixture_.factor_weight > 0) {
      mixer_.factors.signals[mixture_.factors] = trial_.LeastSquares(
          fits_.at(mixer_.factors.dimensions[mixture_.factors]), settings_.confidence, settings_);
    }
    return mixer_.Measure(mixture_);
  }

  // Keeps the best of `values` that is clearly better than the present one.
  void TryValues(double BlendSettings::*member, const std::vector<double>& values, double margin) {
    if (values.empty()) return;
    const std::vector<double> present = mixer_.Measure(mixture_);
    double best = settings_.*member;
    double best_gain = 0;
    for (const double value : values) {
      settings_.*member = value;
      const std::vector<double> gains = Rescore();
      if (MeanGain(gains) > best_gain && ClearlyBetter(gains, present, margin)) {
        best = value;
        best_gain = MeanGain(gains);
      }
    }
    settings_.*member = best;
    Rescore();
  }

  const Slice& slice_;
  const Model& model_;
  const Context& context_;
  Preference preference_;
  Evidence evidence_;
  size_t most_dimensions_;
  size_t most_rank_;
  Svd svd_;
  Trial trial_;
  Mixer mixer_;
  BlendSettings settings_;
  std::map<size_t, LeastSquaresFit> fits_;
  Mixture mixture_;
};

}  // namespace

std::optional<BlendSummary> TuneBlend(const Dataset& dataset, const Model& model,
                                      size_t most_dimensions, const Context& context) {
  const Slice slice = Slice::Cut(dataset, model.options.seed);
  if (!slice.CanTune()) return std::nullopt;
  Context quiet = context;
  quiet.on_progress = nullptr;
  context.Progress("tuning", 0);
  Tuner tuner(slice, model, most_dimensions, quiet);
  context.Progress("tuning", 0.2);
  tuner.TrySpectral();
  context.Progress("tuning", 0.4);
  tuner.TryLeastSquares();
  context.Progress("tuning", 0.8);
  tuner.Mix();
  tuner.TryHistoryWeights();
  tuner.TryTrends();
  context.Progress("tuning", 1);
  return tuner.Summary();
}

}  // namespace rankfold::blend
