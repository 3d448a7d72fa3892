// Keeps an orthonormal basis Q, H = Q'GQ, and the remainder R in G Q = Q H + R E', where E picks
// the newest panel. An eigenpair (l, y) of H gives the pair (l, Q y) of G, with the residual |R
// E'y|. When Q is full, it shrinks to its leading such vectors, which keeps that relation.

#include <utility>

#include "engine/linalg/distributed.h"
#include "engine/linalg/solvers.h"

namespace rankfold {
namespace {

// Sooner than this, a value that barely stands out of a large cluster may not have shown itself.
constexpr size_t kFewestSteps = 8;

template <class T>
class BlockLanczos {
 public:
  BlockLanczos(const EigenProblem<T>& problem, const Context& context)
      : problem_(problem),
        algebra_(context),
        random_(problem.seed),
        capacity_(std::min(problem.size, LanczosCapacity(problem.count))),
        projected_(capacity_, capacity_) {
    Panel<T>& start = basis_.emplace_back(problem.rows.count(), kPanelWidth);
    Random own = OwnDraws(random_, start.size(), *context.team);
    for (T& value : std::span(start.data(), start.size())) {
      value = static_cast<T>(own.Uniform() - 0.5);
    }
    algebra_.Orthonormalize({}, start, random_);
  }

  EigenSolution<T> Solve() {
    const size_t count = problem_.count;
    const size_t limit = problem_.iterations.value_or(10000 + 10 * count);
    for (size_t step = 1;; ++step) {
      Extend();
      if (width() < count) continue;
      const bool full = width() == capacity_;
      if (!full && step < limit && (step < kFewestSteps || !CheckIsDue())) continue;
      work_at_check_ = work_;
      const Eigenpairs ritz =
          AgreedEigen(projected_.View().Rows(0, width()).Columns(0, width()), problem_.rows.team());
      const size_t converged = CountConverged(ritz);
      if (converged >= count || step >= limit ||
          (full && problem_.NeedsDouble(ritz.values[count - 1], ritz.values[0]))) {
        return Finish(ritz, converged);
      }
      if (full) Restart(ritz);
    }
  }

 private:
  size_t width() const { return used_ * kPanelWidth; }

  // Takes the waiting panel into Q, and makes the next one from its image.
  void Extend() {
    const size_t newest = used_++;
    if (basis_.size() == used_) basis_.emplace_back(problem_.rows.count(), kPanelWidth);
    const std::span<const Panel<T>> basis(basis_.data(), used_);
    Panel<T>& next = basis_[used_];
    problem_.apply(basis_[newest], next.View());
    // But for rounding, the image lies along the coupled panels alone. With those taken out first,
    // one pass over all of Q is enough.
    const Matrix<double> coupled = algebra_.Project(basis.subspan(first_coupled_), next);
    PanelSplit split = width() < problem_.size
                           ? algebra_.Orthonormalize(basis, next, random_)
                           : PanelSplit{algebra_.Inner(basis, next), {kPanelWidth, kPanelWidth}};
    const size_t skipped = first_coupled_ * kPanelWidth;
    for (size_t i = 0; i < width(); ++i) {
      for (size_t j = 0; j < kPanelWidth; ++j) {
        projected_(newest * kPanelWidth + j, i) =
            split.coefficients(i, j) + (i < skipped ? 0 : coupled(i - skipped, j));
      }
    }
    remainder_ = std::move(split.remainder);
    first_coupled_ = newest;
    work_ += static_cast<double>(problem_.entries + problem_.size * (20 + 4 * used_));
  }

  // Weighs the cost of a check against that of steps taken after convergence. Work is counted, in
  // entries passed over, and not timed, so that runs repeat.
  bool CheckIsDue() const {
    const auto order = static_cast<double>(width());
    const double check = order * order * (60 + order / 8);
    return work_ - work_at_check_ >= std::sqrt(check * work_);
  }

  size_t CountConverged(const Eigenpairs& ritz) const {
    const MatrixView<const double> ends =
        ritz.vectors.View().Rows(width() - kPanelWidth, kPanelWidth);
    for (size_t pair = 0; pair < width(); ++pair) {
      double squares = 0;
      for (size_t i = 0; i < kPanelWidth; ++i) {
        for (size_t j = 0; j < kPanelWidth; ++j) {
          squares += ends(i, pair) * remainder_(i, j) * ends(j, pair);
        }
      }
      const double allowed = problem_.AllowedResidual(ritz.values[pair], ritz.values[0]);
      if (squares > allowed * allowed) return pair;
    }
    return width();
  }

  void Restart(const Eigenpairs& ritz) {
    const size_t kept = PaddedToPanels(problem_.count + (capacity_ - problem_.count) / 6);
    algebra_.Rotate({basis_.data(), used_}, ritz.vectors.View().Columns(0, kept));
    std::swap(basis_[kept / kPanelWidth], basis_[used_]);
    used_ = kept / kPanelWidth;
    first_coupled_ = 0;
    projected_ = Matrix<double>(capacity_, capacity_);
    for (size_t i = 0; i < kept; ++i) projected_(i, i) = ritz.values[i];
  }

  // A random panel holds a share of up to 16 copies of each value, so more can exist only where
  // about that many were found.
  bool HasCrowdedValue(const std::vector<double>& values) const {
    constexpr size_t kCrowd = 12;
    for (size_t i = 0; i < problem_.count && i + kCrowd <= values.size(); ++i) {
      const double spread = values[i] - values[i + kCrowd - 1];
      if (spread < 8 * problem_.AllowedResidual(values[i], values[0])) return true;
    }
    return false;
  }

  EigenSolution<T> Finish(const Eigenpairs& ritz, size_t converged) {
    const size_t count = std::clamp(converged, problem_.count, PaddedToPanels(problem_.count));
    algebra_.Rotate({basis_.data(), used_}, ritz.vectors.View().Columns(0, count));
    basis_.resize(PanelsFor(count));
    std::vector<double> values = ritz.values;
    values.resize(count);
    return {.values = std::move(values),
            .vectors = std::move(basis_),
            .converged = converged >= problem_.count,
            .complete = width() == problem_.size || !HasCrowdedValue(ritz.values)};
  }

  const EigenProblem<T>& problem_;
  PanelAlgebra<T> algebra_;
  Random random_;
  size_t capacity_;
  std::vector<Panel<T>> basis_;  // the panels of Q, then R made orthonormal, then spare ones
  size_t used_ = 0;              // the panels of Q
  size_t first_coupled_ = 0;
  Matrix<double> projected_;  // the lower triangle of H
  Matrix<double> remainder_;  // R'R
  double work_ = 0;
  double work_at_check_ = 0;
};

}  // namespace

template <class T>
EigenSolution<T> SolveByBlockLanczos(const EigenProblem<T>& problem, const Context& context) {
  return BlockLanczos<T>(problem, context).Solve();
}

template EigenSolution<float> SolveByBlockLanczos(const EigenProblem<float>&, const Context&);
template EigenSolution<double> SolveByBlockLanczos(const EigenProblem<double>&, const Context&);

}  // namespace rankfold
