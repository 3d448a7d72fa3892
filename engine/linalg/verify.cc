#include "engine/linalg/verify.h"

#include "engine/linalg/dense.h"
#include "engine/linalg/gram.h"

namespace rankfold {
namespace {

// V = V L'^-1, where L L' = V'V. Each vector loses what it had of those before it, which matters
// because G magnifies just those parts.
bool RestoreOrthonormality(EigenSolution<double>& solution, const PanelAlgebra<double>& algebra) {
  Matrix<double> factor = algebra.LowerInner(solution.vectors, solution.vectors);
  const size_t count = solution.values.size();
  const MatrixView<double> used = factor.View().Rows(0, count).Columns(0, count);
  if (!CholeskyFactor(used)) return false;
  Matrix<double> inverse(factor.rows(), count);
  for (size_t i = 0; i < count; ++i) {
    if (!(std::abs(used(i, i) - 1) < 0.1)) return false;
    inverse(i, i) = 1;
  }
  SolveLower(used, inverse.View());
  algebra.Rotate(solution.vectors, inverse);
  return true;
}

}  // namespace

std::optional<std::vector<double>> MeasureResiduals(const ShiftedView& matrix,
                                                    EigenSolution<double>& solution,
                                                    const Context& context) {
  const PanelAlgebra<double> algebra(context);
  if (!RestoreOrthonormality(solution, algebra)) return std::nullopt;
  GramOperator<double> gram(matrix, context);
  Panel<double> image(gram.size(), kPanelWidth);
  std::vector<double> residuals;
  for (const Panel<double>& panel : solution.vectors) {
    const size_t first = residuals.size();
    const std::span<double> values =
        std::span(solution.values)
            .subspan(first, std::min(kPanelWidth, solution.values.size() - first));
    gram.Apply(panel, image.View());
    const Matrix<double> projected = algebra.Inner({&panel, 1}, image);
    for (size_t j = 0; j < values.size(); ++j) values[j] = projected(j, j);
    const std::vector<double> norms = ResidualNorms(panel, values, image, context);
    for (size_t j = 0; j < values.size(); ++j) residuals.push_back(norms[j] / std::abs(values[j]));
  }
  return residuals;
}

}  // namespace rankfold
