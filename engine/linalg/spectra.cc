// Spectra's thresholds are absolute, and it can report nonsense as converged when the operator has
// low rank. So it is given G / norm + I, whose eigenvalues lie between 1 and about 2.

#include <Spectra/SymEigsSolver.h>

#include "engine/linalg/eigen.h"
#include "engine/linalg/solvers.h"

namespace rankfold {
namespace {

// G gains one more row and column of zeros, since Spectra cannot find every pair of an operator.
class ShiftedOperator {
 public:
  using Scalar = double;

  ShiftedOperator(const EigenProblem<double>& problem, Eigen::VectorXd vector) : problem_(problem) {
    Eigen::VectorXd image(rows());
    for (int step = 0; step < 3; ++step) {
      vector.normalize();
      Multiply(vector.data(), image.data());
      vector.swap(image);
    }
    norm_ = vector.norm();
  }

  double norm() const { return norm_; }
  Eigen::Index rows() const { return static_cast<Eigen::Index>(problem_.size + 1); }

  // NOLINTNEXTLINE(readability-identifier-naming): Spectra calls it by this name.
  void perform_op(const double* x, double* y) const {
    Multiply(x, y);
    for (size_t i = 0; i <= problem_.size; ++i) y[i] = y[i] / norm_ + x[i];
  }

 private:
  void Multiply(const double* x, double* y) const {
    problem_.apply({x, problem_.size, 1, 1}, {y, problem_.size, 1, 1});
    y[problem_.size] = 0;
  }

  const EigenProblem<double>& problem_;
  double norm_ = 1;
};

}  // namespace

EigenSolution<double> SolveBySpectra(const EigenProblem<double>& problem) {
  Random random(problem.seed);
  Eigen::VectorXd start(problem.size + 1);
  for (double& value : start) value = random.Gaussian();
  ShiftedOperator shifted(problem, start);
  const double norm = shifted.norm();
  const auto count = static_cast<Eigen::Index>(problem.count);
  Spectra::SymEigsSolver<ShiftedOperator> solver(shifted, count,
                                                 std::min(shifted.rows(), 2 * count + 20));
  EigenSolution<double> solution;
  // The shift makes the tolerance absolute, so it must suit the last value, which is first guessed.
  for (double allowed = problem.AllowedResidual(1e-3 * norm, norm);;) {
    solver.init(start.data());
    solver.compute(Spectra::SortRule::LargestAlge,
                   static_cast<Eigen::Index>(problem.iterations.value_or(1000)), allowed / norm);
    if (solver.info() != Spectra::CompInfo::Successful) return {};
    solution.values.clear();
    for (const double value : solver.eigenvalues()) solution.values.push_back((value - 1) * norm);
    const double needed = problem.AllowedResidual(solution.values.back(), solution.values[0]);
    if (!(needed < allowed)) break;
    allowed = needed / 2;
  }
  Matrix<double> vectors(problem.size, problem.count);
  AsEigen(vectors.View()) = solver.eigenvectors().topRows(shifted.rows() - 1);
  solution.vectors = CutIntoPanels(vectors);
  solution.converged = true;
  return solution;
}

}  // namespace rankfold
