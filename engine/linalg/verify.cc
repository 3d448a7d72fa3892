#include "engine/linalg/verify.h"

#include "engine/linalg/dense.h"
#include "engine/linalg/gram.h"

namespace rankfold {
namespace {

// L'^-1, where L L' = V'V; or nothing if that is far from I.
std::optional<Matrix<double>> InverseFactor(Matrix<double> factor, size_t count) {
  const MatrixView<double> used = factor.View().Rows(0, count).Columns(0, count);
  if (!CholeskyFactor(used)) return std::nullopt;
  Matrix<double> inverse(factor.rows(), count);
  for (size_t i = 0; i < count; ++i) {
    if (!(std::abs(used(i, i) - 1) < 0.1)) return std::nullopt;
    inverse(i, i) = 1;
  }
  SolveLower(used, inverse.View());
  return inverse;
}

}  // namespace

std::optional<std::vector<double>> MeasureResiduals(const ShiftedView& matrix,
                                                    EigenSolution<double>& solution, bool decouple,
                                                    const Context& context) {
  const PanelAlgebra<double> algebra(context);
  const auto inverse =
      InverseFactor(algebra.LowerInner(solution.vectors, solution.vectors), solution.values.size());
  if (context.team->Total(inverse ? 0 : 1) > 0) return std::nullopt;
  // Each vector loses what it had of those before it, which matters because G magnifies just those
  // parts.
  algebra.Rotate(solution.vectors, *inverse);
  GramOperator<double> gram(matrix, context);
  std::vector<Panel<double>> images;
  images.emplace_back(matrix.panel_rows.count(), kPanelWidth);
  if (decouple) {
    const auto apply = [&](MatrixView<const double> x, MatrixView<double> y) { gram.Apply(x, y); };
    RayleighRitz<double>({.apply = apply, .rows = matrix.panel_rows}, solution.vectors, images,
                         context);
  }
  std::vector<double> residuals;
  for (const Panel<double>& panel : solution.vectors) {
    const size_t first = residuals.size();
    const std::span<double> values =
        std::span(solution.values)
            .subspan(first, std::min(kPanelWidth, solution.values.size() - first));
    Panel<double>& image = images[decouple ? first / kPanelWidth : 0];
    if (!decouple) gram.Apply(panel, image.View());
    const Matrix<double> projected = algebra.Inner({&panel, 1}, image);
    for (size_t j = 0; j < values.size(); ++j) values[j] = projected(j, j);
    const std::vector<double> norms = ResidualNorms(panel, values, image, context);
    for (size_t j = 0; j < values.size(); ++j) residuals.push_back(norms[j] / std::abs(values[j]));
  }
  return residuals;
}

}  // namespace rankfold
