#include "engine/model/blend/blend_model.h"

#include <fmt/format.h>

#include <cmath>

namespace rankfold {

std::string DescribeBlend(const BlendSummary& summary) {
  const BlendSettings& settings = summary.settings;
  std::vector<std::string> signals;
  if (settings.factors > 0) {
    signals.push_back(fmt::format("{} least-squares factors (confidence {:.3g}, ridge {:.0f})",
                                  settings.factors, settings.confidence, settings.ridge));
  }
  if (settings.spectral_rank > 0) {
    signals.push_back(fmt::format("{} singular vector{}", settings.spectral_rank,
                                  settings.spectral_rank == 1 ? "" : "s"));
  }
  if (settings.neighbour_weight > 0) signals.emplace_back("item neighbours");
  std::string text = fmt::format("Top-N: {}.\n", fmt::join(signals, " + "));
  if (settings.half_life > 0) {
    text += fmt::format("  An entry counts half after {:g} days.\n", settings.half_life);
  }
  if (settings.trend_half_life > 0) {
    text += fmt::format("  Rising items are favoured, with a half-life of {:g} days.\n",
                        settings.trend_half_life);
  }
  if (summary.tuned_entries == 0) return text + "  Too little data to tune on: fixed settings.\n";
  return text +
         fmt::format("  Tuned on {} entries of {} users: nDCG@20 {:.3f}, popularity {:.3f}.\n",
                     summary.slice_is_latest ? "the latest" : "held-out", summary.slice_users,
                     summary.ndcg, summary.popularity_ndcg);
}

float DegreeScale::Reach(float item_degree) const {
  return std::sqrt(std::sqrt((item_degree + kDamping) / static_cast<float>(typical_item)));
}

float DegreeScale::Focus(float user_degree) const {
  return std::sqrt(static_cast<float>(typical_user) / (user_degree + kDamping));
}

}  // namespace rankfold
