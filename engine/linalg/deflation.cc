// With the known eigenvectors V, the deflated operator (I - VV') G (I - VV') has the other
// eigenvalues of G. Its largest is the best of those that a solver did not return.

#include <numeric>

#include "engine/linalg/solvers.h"

namespace rankfold {
namespace {

template <class T>
EigenSolution<T> SearchDeflated(const EigenProblem<T>& problem, const EigenSolution<T>& known,
                                uint64_t round, const Context& context) {
  const PanelAlgebra<T> algebra(context);
  Panel<T> scratch(problem.rows.count(), kPanelWidth);
  EigenProblem<T> deflated = problem;
  deflated.apply = [&](MatrixView<const T> x, MatrixView<T> y) {
    std::copy_n(x.data, scratch.size(), scratch.data());
    algebra.Project(known.vectors, scratch);
    problem.apply(scratch, y);
    std::copy_n(y.data, scratch.size(), scratch.data());
    algebra.Project(known.vectors, scratch);
    std::copy_n(scratch.data(), scratch.size(), y.data);
  };
  deflated.count = 1;
  deflated.largest = known.values[0];
  deflated.iterations.reset();
  deflated.seed = Random(problem.seed, round).Next();
  return SolveByBlockLanczos(deflated, context);
}

// Puts each pair found in the place of the smallest known one, while it is clearly larger. Returns
// how many it took. The values are left out of order.
template <class T>
size_t TakeLarger(const EigenProblem<T>& problem, const EigenSolution<T>& found, double largest,
                  EigenSolution<T>& known) {
  size_t taken = 0;
  for (; taken < found.values.size(); ++taken) {
    const auto smallest = std::ranges::min_element(known.values);
    const double bar = std::max(*smallest + problem.AllowedResidual(*smallest, largest),
                                kZeroEigenvalue * largest);
    if (found.values[taken] <= bar) break;
    *smallest = found.values[taken];
    const size_t place = smallest - known.values.begin();
    for (size_t i = 0; i < problem.rows.count(); ++i) {
      known.vectors[place / kPanelWidth](i, place % kPanelWidth) = found.vectors[0](i, taken);
    }
  }
  return taken;
}

// What is left of the trace limits any value not yet found.
bool TraceIsSpent(const std::vector<double>& values, double rounding) {
  const double left = 1 - std::accumulate(values.begin(), values.end(), 0.0);
  return left + rounding < std::max(std::ranges::min(values), kZeroEigenvalue * values[0]);
}

}  // namespace

template <class T>
void CompleteSolution(const EigenProblem<T>& problem, EigenSolution<T>& solution,
                      const Context& context) {
  const double largest = solution.values[0];
  bool repaired = false;
  for (uint64_t round = 1; !solution.complete && round <= 2 * problem.count + 1; ++round) {
    if (TraceIsSpent(solution.values, 10 * kResidualFloor<T>)) {
      solution.complete = true;
      break;
    }
    const EigenSolution<T> found = SearchDeflated(problem, solution, round, context);
    if (!found.converged) break;
    solution.complete = TakeLarger(problem, found, largest, solution) == 0;
    repaired = repaired || !solution.complete;
  }
  if (!repaired) return;
  std::vector<Panel<T>> images;
  solution.values = RayleighRitz<T>(problem, solution.vectors, images, context);
  KeepLeading(problem.count, solution);
}

template void CompleteSolution(const EigenProblem<float>&, EigenSolution<float>&, const Context&);
template void CompleteSolution(const EigenProblem<double>&, EigenSolution<double>&, const Context&);

}  // namespace rankfold
