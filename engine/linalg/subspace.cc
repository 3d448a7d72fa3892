// The solvers and steps that project G on a whole subspace at once.

#include <utility>

#include "engine/linalg/distributed.h"
#include "engine/linalg/solvers.h"

namespace rankfold {
namespace {

bool PowerHasConverged(const EigenProblem<double>& problem, const EigenSolution<double>& solution,
                       std::span<const Panel<double>> images, const Context& context) {
  const std::span<const double> values = solution.values;
  // The last pairs converge last.
  for (size_t p = PanelsFor(problem.count); p-- > 0;) {
    const size_t first = p * kPanelWidth;
    Panel<double> image = images[p];
    const std::vector<double> norms =
        ResidualNorms(solution.vectors[p], values.subspan(first, kPanelWidth), image, context);
    for (size_t i = first; i < std::min(problem.count, first + kPanelWidth); ++i) {
      // These residuals are measured, not estimated, so they carry the rounding of a product.
      const double rounding = 10 * kResidualFloor<double> * values[0];
      if (norms[i - first] > problem.AllowedResidual(values[i], values[0]) + rounding) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Panel<double>> CutIntoPanels(MatrixView<const double> matrix) {
  std::vector<Panel<double>> panels;
  for (size_t first = 0; first < matrix.columns; first += kPanelWidth) {
    const size_t width = std::min(kPanelWidth, matrix.columns - first);
    Copy(matrix.Columns(first, width),
         panels.emplace_back(matrix.rows, kPanelWidth).View().Columns(0, width));
  }
  return panels;
}

std::vector<double> ResidualNorms(const Panel<double>& panel, std::span<const double> values,
                                  Panel<double>& image, const Context& context) {
  const PanelAlgebra<double> algebra(context);
  Matrix<double> diagonal(kPanelWidth, kPanelWidth);
  for (size_t j = 0; j < values.size(); ++j) diagonal(j, j) = values[j];
  algebra.Subtract({&panel, 1}, diagonal, image);
  const Matrix<double> squares = algebra.Inner({&image, 1}, image);
  std::vector<double> norms(values.size());
  for (size_t j = 0; j < values.size(); ++j) norms[j] = std::sqrt(squares(j, j));
  return norms;
}

template <class T>
std::vector<double> RayleighRitz(const EigenProblem<T>& problem, std::span<Panel<T>> basis,
                                 std::vector<Panel<T>>& images, const Context& context) {
  const PanelAlgebra<T> algebra(context);
  images.resize(basis.size(), Panel<T>(problem.rows.count(), kPanelWidth));
  for (size_t p = 0; p < basis.size(); ++p) problem.apply(basis[p], images[p].View());
  Eigenpairs ritz = AgreedEigen(algebra.LowerInner(basis, images), *context.team);
  algebra.Rotate(basis, ritz.vectors);
  algebra.Rotate(images, ritz.vectors);
  return std::move(ritz.values);
}

EigenSolution<double> SolveByPowerMethod(const EigenProblem<double>& problem,
                                         const Context& context) {
  const PanelAlgebra<double> algebra(context);
  Random random(problem.seed);
  // The error shrinks in each iteration by the ratio of the first value outside the block to the
  // last one wanted, so the block is wider than the answer.
  std::vector<Panel<double>> images(PanelsFor(std::min(problem.size, problem.count * 3 / 2 + 16)));
  for (Panel<double>& panel : images) {
    panel = Panel<double>(problem.rows.count(), kPanelWidth);
    Random own = OwnDraws(random, 2 * panel.size(), *context.team);
    for (double& value : std::span(panel.data(), panel.size())) value = own.Gaussian();
  }
  EigenSolution<double> solution;
  std::vector<Panel<double>>& basis = solution.vectors;
  const size_t limit = std::max<size_t>(1, problem.iterations.value_or(500));
  for (size_t step = 0; step < limit && !solution.converged; ++step) {
    basis.swap(images);
    for (size_t p = 0; p < basis.size(); ++p) {
      algebra.Orthonormalize({basis.data(), p}, basis[p], random);
    }
    solution.values = RayleighRitz<double>(problem, basis, images, context);
    solution.converged = PowerHasConverged(problem, solution, images, context);
  }
  KeepLeading(problem.count, solution);
  return solution;
}

EigenSolution<double> SolveDensely(const EigenProblem<double>& problem) {
  Matrix<double> gram(problem.size, problem.size);
  Panel<double> image(problem.size, kPanelWidth);
  for (size_t first = 0; first < problem.size; first += kPanelWidth) {
    Panel<double> identity(problem.size, kPanelWidth);
    for (size_t j = 0; j < kPanelWidth; ++j) identity(first + j, j) = 1;
    problem.apply(identity, image.View());
    Copy(image.View(), gram.View().Columns(first, kPanelWidth));
  }
  Eigenpairs pairs = SymmetricEigen(gram);
  pairs.values.resize(problem.count);
  return {.values = std::move(pairs.values),
          .vectors = CutIntoPanels(pairs.vectors.View().Columns(0, problem.count)),
          .converged = true,
          .complete = true};
}

EigenSolution<double> SolveInOneProcess(
    const EigenProblem<double>& problem,
    EigenSolution<double> (*solve)(const EigenProblem<double>&)) {
  const Shares& rows = problem.rows;
  const Team& team = rows.team();
  if (team.size() == 1) return solve(problem);
  const auto own_part = [&](Matrix<double> whole) {
    team.Broadcast(std::span(whole.data(), whole.size()));
    return Cast<double>(whole.View().Rows(rows.first(), rows.count()));
  };
  const auto multiply = [&](Matrix<double> x) {
    Matrix<double> y(rows.collected(), x.columns());
    problem.apply(own_part(std::move(x)), y.View().Rows(0, rows.count()));
    rows.Collect(y);
    return y;
  };
  // Process 0 announces the width of each product, and at last 0.
  EigenSolution<double> solution;
  if (team.leads()) {
    EigenProblem<double> whole = problem;
    whole.apply = [&](MatrixView<const double> x, MatrixView<double> y) {
      team.Agree(x.columns);
      Copy(multiply(Cast<double>(x)).View(), y);
    };
    solution = solve(whole);
  }
  while (const size_t width = team.Agree(size_t{0})) multiply({problem.size, width});

  team.Broadcast(solution.values);
  solution.vectors.resize(PanelsFor(solution.values.size()), {problem.size, kPanelWidth});
  for (Panel<double>& panel : solution.vectors) panel = own_part(std::move(panel));
  solution.converged = team.Agree(solution.converged);
  solution.complete = team.Agree(solution.complete);
  return solution;
}

template std::vector<double> RayleighRitz(const EigenProblem<float>&, std::span<Panel<float>>,
                                          std::vector<Panel<float>>&, const Context&);
template std::vector<double> RayleighRitz(const EigenProblem<double>&, std::span<Panel<double>>,
                                          std::vector<Panel<double>>&, const Context&);

}  // namespace rankfold
