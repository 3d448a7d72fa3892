#include "engine/linalg/svd.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/stopwatch.h"
#include "engine/base/team.h"
#include "engine/linalg/centered.h"
#include "engine/linalg/dense.h"
#include "engine/linalg/gram.h"
#include "engine/linalg/solvers.h"
#include "engine/linalg/verify.h"

namespace rankfold {
namespace {

constexpr std::string_view kSvdStage = "decomposing";

Solver ChooseSolver(size_t side, size_t entries, size_t count) {
  // A Lanczos basis would span most of the space anyway.
  if (side <= 3 * count + 128) return Solver::kDense;
  return count <= kPanelWidth && entries < 20000 ? Solver::kSpectra : Solver::kBlock;
}

// For each column, the sign that makes its largest entry positive.
std::vector<double> FixedSigns(std::span<const Panel<double>> panels, const Context& context) {
  struct Extremes {
    std::array<double, kPanelWidth> highest{};
    std::array<double, kPanelWidth> lowest{};
  };
  std::vector<Extremes> extremes(panels.size());
  context.ParallelFor(panels.size(), 1, [&](size_t p, size_t /*end*/, int /*thread*/) {
    Extremes own;
    for (size_t i = 0; i < panels[p].rows(); ++i) {
      for (size_t j = 0; j < kPanelWidth; ++j) {
        own.highest[j] = std::max(own.highest[j], panels[p](i, j));
        own.lowest[j] = std::min(own.lowest[j], panels[p](i, j));
      }
    }
    extremes[p] = own;
  });
  extremes = context.team->Join(std::move(extremes));
  std::vector<double> signs(panels.size() * kPanelWidth);
  for (size_t column = 0; column < signs.size(); ++column) {
    double highest = 0;
    double lowest = 0;
    for (size_t p = column / kPanelWidth; p < extremes.size(); p += panels.size()) {
      highest = std::max(highest, extremes[p].highest[column % kPanelWidth]);
      lowest = std::min(lowest, extremes[p].lowest[column % kPanelWidth]);
    }
    signs[column] = highest >= -lowest ? 1 : -1;
  }
  return signs;
}

// The columns that `order` names, with the rows of every process but without those of padding, and
// with their signs fixed.
Matrix<double> JoinColumns(std::span<const Panel<double>> panels, const ShiftedView& matrix,
                           std::span<const size_t> order, const Context& context) {
  const std::vector<double> signs = FixedSigns(panels, context);
  Matrix<double> result(matrix.sparse.columns, order.size());
  const auto unpadded = [&](size_t row) { return std::min(row, result.rows()); };
  const Shares rows = Shares::Counted(
      *context.team, unpadded(matrix.panel_rows.end()) - unpadded(matrix.panel_rows.first()));
  const MatrixView<double> own = result.View().Rows(rows.first(), rows.count());
  context.ParallelFor(own.rows, 4096, [&](size_t begin, size_t end, int /*thread*/) {
    for (size_t i = begin; i < end; ++i) {
      for (size_t j = 0; j < order.size(); ++j) {
        const size_t column = order[j];
        own(i, j) = signs[column] * panels[column / kPanelWidth](i, column % kPanelWidth);
      }
    }
  });
  rows.Fill(result);
  return result;
}

template <class T>
std::vector<Panel<double>> InDouble(std::vector<Panel<T>> panels, const Context& context) {
  std::vector<Panel<double>> result(panels.size());
  context.ParallelFor(panels.size(), 1, [&](size_t p, size_t /*end*/, int /*thread*/) {
    result[p] = Cast<double>(std::exchange(panels[p], {}).View());
  });
  return result;
}

// Tries the quickest way first, and more careful ones while the result fails its checks.
class Decomposition {
 public:
  Decomposition(const CenteredMatrix& matrix, const SvdOptions& options, const Context& context)
      : matrix_(matrix),
        options_(options),
        context_(context),
        side_(matrix.tall().sparse.columns),
        rank_(std::min(options.rank, side_)),
        // One more pair gives the spectral error.
        count_(std::min(rank_ + (options.verify && options.with_errors ? 1 : 0), side_)) {}

  Svd Run() {
    const Solver solver = options_.solver != Solver::kAuto
                              ? options_.solver
                              : ChooseSolver(side_, matrix_.view().entries, count_);
    // Solvers aim a little under the tolerance, since their residuals are only estimates.
    const double aim = 0.9 * options_.tolerance;
    std::optional<Svd> svd;
    if (solver == Solver::kBlock && options_.tolerance >= 1e-5) svd = Attempt<float>(solver, aim);
    if (!svd) svd = Attempt<double>(solver, aim);
    if (!svd) {
      // Not even exact vectors, once rounded, are sure to do better than this.
      constexpr double kRounding = 50 * kResidualFloor<double>;
      svd =
          Attempt<double>(solver == Solver::kPower ? solver : Solver::kBlock, aim / 30, kRounding);
    }
    if (!svd) {
      throw Error("the singular vectors did not converge to a tolerance of {}: raise --tolerance",
                  options_.tolerance);
    }
    return *std::move(svd);
  }

 private:
  // Also passes a residual under `excused` times the largest eigenvalue.
  template <class T>
  std::optional<Svd> Attempt(Solver solver, double aim, double excused = 0) {
    std::optional<EigenSolution<double>> solution = FindTallPairs<T>(solver, aim);
    if (!solution) return std::nullopt;
    // The shorter side is the cheaper one to check. Crossing magnifies rounding by the spread of
    // the values, which is small where float sufficed.
    const bool crosses_last = matrix_.is_wide() && options_.verify && std::is_same_v<T, float>;
    if (matrix_.is_wide() && !crosses_last) CrossToRightVectors(*solution);
    if (!options_.verify) return Assemble(solver, *solution, {});
    const auto residuals = MeasureResiduals(crosses_last ? matrix_.tall() : matrix_.view(),
                                            *solution, crosses_last, context_);
    if (!residuals) return std::nullopt;
    const std::vector<double>& values = solution->values;
    for (size_t i = 0; i < values.size(); ++i) {
      const double allowed = std::max(options_.tolerance, excused * values[0] / values[i]);
      if (!((*residuals)[i] <= allowed)) return std::nullopt;
    }
    if (crosses_last) CrossToRightVectors(*solution);
    return Assemble(solver, *solution, *residuals);
  }

  // The pairs of the smaller Gram operator, without those that count as zero.
  template <class T>
  std::optional<EigenSolution<double>> FindTallPairs(Solver solver, double aim) {
    GramOperator<T> gram(matrix_.tall(), context_,
                         matrix_.has_own_values() ? std::span<const float>() : options_.singles);
    const auto apply = [&](MatrixView<const T> x, MatrixView<T> y) {
      ReportProgress();
      const uint64_t sent = context_.team->sent_bytes();
      gram.Apply(x, y);
      work_.products += x.columns;
      work_.product_bytes += context_.team->sent_bytes() - sent;
    };
    const EigenProblem<T> problem{.apply = apply,
                                  .size = gram.size(),
                                  .rows = matrix_.tall().panel_rows,
                                  .entries = matrix_.tall().entries,
                                  .count = count_,
                                  .tolerance = aim,
                                  .value_tolerance = options_.verify ? aim / 10 : aim,
                                  .iterations = options_.iterations,
                                  .seed = options_.seed};
    EigenSolution<T> solution = Solve(solver, problem);
    const std::vector<double>& values = solution.values;
    if (!values.empty() && problem.NeedsDouble(values[count_ - 1], values[0])) return std::nullopt;
    if (values.empty() || (options_.verify && !solution.converged)) {
      if (solver == Solver::kSpectra && options_.solver == Solver::kAuto) return std::nullopt;
      throw Error("the {} solver did not converge: raise --iterations or --tolerance{}",
                  EnumNames(solver)[static_cast<size_t>(solver)],
                  solver == Solver::kBlock ? "" : ", or use --solver block");
    }
    KeepLeading(count_, solution);
    if (options_.verify) {
      CompleteSolution(problem, solution, context_);
      if (!solution.complete) return std::nullopt;
    }
    const auto positive = [&](double value) { return value > kZeroEigenvalue * values[0]; };
    KeepLeading(std::ranges::count_if(values, positive), solution);
    if (values.empty()) return std::nullopt;
    return EigenSolution<double>{values, InDouble(std::move(solution.vectors), context_)};
  }

  template <class T>
  EigenSolution<T> Solve([[maybe_unused]] Solver solver, const EigenProblem<T>& problem) const {
    if constexpr (std::is_same_v<T, double>) {
      if (solver == Solver::kDense) return SolveInOneProcess(problem, SolveDensely);
      if (solver == Solver::kSpectra) return SolveInOneProcess(problem, SolveBySpectra);
      if (solver == Solver::kPower) return SolveByPowerMethod(problem, context_);
    }
    return SolveByBlockLanczos(problem, context_);
  }

  // The number of products is not known ahead, so this nears 1 as they pass a usual number.
  void ReportProgress() const {
    const auto usual = static_cast<double>(4 * count_ + 400);
    context_.Progress(kSvdStage,
                      0.99 * std::tanh(1.2 * static_cast<double>(work_.products) / usual));
  }

  // v = A'u / s.
  void CrossToRightVectors(EigenSolution<double>& solution) const {
    for (size_t p = 0; p < solution.vectors.size(); ++p) {
      Panel<double>& panel = solution.vectors[p];
      std::array<double, kPanelWidth> scales{};
      for (size_t j = 0; j < kPanelWidth && p * kPanelWidth + j < solution.values.size(); ++j) {
        scales[j] = 1 / std::sqrt(solution.values[p * kPanelWidth + j] * matrix_.view().squares);
      }
      for (size_t i = 0; i < panel.rows(); ++i) {
        for (size_t j = 0; j < kPanelWidth; ++j) panel(i, j) *= scales[j];
      }
    }
    MultiplyShifted(matrix_.tall(), solution.vectors, context_);
  }

  Svd Assemble(Solver solver, const EigenSolution<double>& solution,
               std::span<const double> residuals) const {
    // Measuring can swap values that are nearly equal.
    const std::vector<double>& values = solution.values;
    std::vector<size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return values[i]; });
    const std::span<const size_t> kept(order.data(), std::min(rank_, order.size()));

    const double norm = matrix_.unit() * std::sqrt(matrix_.view().squares);
    Svd svd{.right = JoinColumns(solution.vectors, matrix_.view(), kept, context_),
            .solver = solver,
            .frobenius_norm = norm,
            .work = work_};
    double share = 0;
    for (const size_t i : kept) {
      svd.singular_values.push_back(norm * std::sqrt(values[i]));
      share += values[i];
      if (options_.verify) svd.worst_residual = std::max(svd.worst_residual, residuals[i]);
    }
    if (order.size() > kept.size() || !options_.verify) {
      svd.frobenius_error = norm * std::sqrt(std::max(0.0, 1 - share));
    }
    if (!options_.verify || !options_.with_errors) return svd;
    // Covers values that count as zero, and the rounding of the factors to float.
    svd.spectral_bound = 2e-6 * norm * std::sqrt(share);
    if (order.size() > kept.size()) {
      const size_t next = order[kept.size()];
      svd.spectral_error = norm * std::sqrt(values[next]);
      svd.frobenius_error = std::max(svd.frobenius_error, svd.spectral_error);
      // Lanczos estimates from below: by its residual, and by what deflation takes for a tie.
      svd.spectral_bound += svd.spectral_error * (1 + residuals[next] + 4 * options_.tolerance);
    }
    return svd;
  }

  const CenteredMatrix& matrix_;
  const SvdOptions& options_;
  const Context& context_;
  size_t side_;
  size_t rank_;
  size_t count_;
  SvdWork work_;
};

}  // namespace

Svd TruncatedSvd(const SparseView<double>& matrix, const SvdOptions& options,
                 const Context& context) {
  if (options.rank == 0) throw UsageError("the rank must be at least 1");
  const Stopwatch stopwatch;
  context.LimitBlasThreads();
  const CenteredMatrix centered(matrix, options.center, context);
  Svd svd{.right = Matrix<double>(matrix.columns, 0), .solver = options.solver};
  if (centered.view().squares > 0) svd = Decomposition(centered, options, context).Run();
  svd.centroid = centered.centroid();
  if (svd.worst_residual > options.tolerance) {
    context.Notice(fmt::format("rounding leaves the smallest singular values a residual of {:.1e}",
                               svd.worst_residual));
  }
  context.Progress(kSvdStage, 1);
  svd.work.seconds = stopwatch.Seconds();
  return svd;
}

size_t SvdMemory(size_t rows, size_t columns, size_t entries, size_t rank, const Context& context) {
  const size_t side = PaddedToPanels(std::min(rows, columns));
  const size_t count = PaddedToPanels(std::min(rank + 1, side));
  const size_t partial_sums =
      std::min(context.threads * columns, entries / 2 + columns) * kPanelWidth;
  const size_t processes = context.team->size();
  const size_t exchanged = processes > 1 ? 3 * columns * kPanelWidth : 0;
  // A centred copy, the values as floats, and the transpose of a wide matrix.
  const size_t copies = entries * (rows >= columns ? 18
                                   : processes > 1 ? 48
                                                   : 30) +
                        24 * (rows + columns);
  const size_t basis = std::min(side, std::max(LanczosCapacity(count), 3 * count + 128));
  const size_t solving =
      side / processes * (basis + 2 * count + 2 * kPanelWidth) + 5 * basis * basis;
  const size_t finishing = 2 * PaddedToPanels(columns) * (count + kPanelWidth);
  return copies + sizeof(double) * (partial_sums + exchanged + std::max(solving, finishing));
}

}  // namespace rankfold
