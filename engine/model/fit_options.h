// What a user may say about a model. What is left out is chosen for the data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/base/fields.h"
#include "engine/linalg/svd.h"

namespace rankfold {

enum class Method { kBest, kSvd };
constexpr std::array<std::string_view, 2> EnumNames(Method /*unused*/) { return {"best", "svd"}; }

enum class Weighting { kAuto, kNone, kBiases, kLog, kBinary, kTfidf };
constexpr std::array<std::string_view, 6> EnumNames(Weighting /*unused*/) {
  return {"auto", "none", "biases", "log", "binary", "tfidf"};
}

struct FitOptions {
  std::optional<Method> method;
  std::optional<int64_t> rank;
  Solver solver = Solver::kAuto;
  double tolerance = 1e-3;
  std::optional<int64_t> iterations;
  Weighting weighting = Weighting::kAuto;
  bool center = false;
  std::optional<double> half_life;
  bool retune = false;
  int64_t seed = 1;

  SvdOptions ForSvd(size_t svd_rank) const {
    return {.rank = svd_rank,
            .solver = solver,
            .tolerance = tolerance,
            .iterations = iterations,
            .center = center,
            .seed = static_cast<uint64_t>(seed)};
  }

  static void Fields(auto& self, auto&& visit) {
    visit(self.method, {.name = "method",
                        .help = "best (the default) tunes itself; svd is the textbook rank-k "
                                "model, and the only one for a matrix"});
    visit(self.rank, {.name = "rank",
                      .help = "singular vectors to keep (default: chosen for the data)",
                      .value = "K",
                      .min = 1,
                      .max = 100'000});
    visit(self.solver, {.name = "solver", .help = "how to compute the SVD"});
    visit(self.tolerance, {.name = "tolerance",
                           .help = "the largest relative residual of a singular vector",
                           .value = "T",
                           .min = 1e-13,
                           .max = 0.1});
    visit(self.iterations, {.name = "iterations",
                            .help = "give up after this many steps of the solver",
                            .value = "N",
                            .min = 1});
    visit(self.weighting,
          {.name = "weighting", .help = "what --method svd does to the values before factoring"});
    visit(self.center, {.name = "center", .help = "with --method svd, take out the mean row"});
    visit(self.half_life, {.name = "half_life",
                           .help = "an entry this old counts half; 0 turns fading off",
                           .value = "DAYS",
                           .min = 0});
    visit(self.retune,
          {.name = "retune", .help = "tune afresh instead of reusing the last model's settings"});
    visit(self.seed, {.name = "seed", .help = "for random choices", .value = "S", .min = 0});
  }
};

}  // namespace rankfold
