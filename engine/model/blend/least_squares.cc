#include "engine/model/blend/least_squares.h"

#include <cmath>
#include <utility>

#include "engine/base/error.h"
#include "engine/linalg/dense.h"
#include "engine/model/blend/row_system.h"

namespace rankfold::blend {
namespace {

// The users or the items. Both sides change basis together, in ways that keep X Y', so the ridge
// is a matrix.
struct FactorSide {
  SparseView<float> entries;
  std::vector<float> units;  // an entry's confidence is its strength times its two sides' units
  Matrix<float> vectors;
  Matrix<double> ridge;
};

Matrix<double> ScaledIdentity(size_t size, double value) {
  Matrix<double> matrix(size, size);
  for (size_t i = 0; i < size; ++i) matrix(i, i) = value;
  return matrix;
}

// Replaces each vector v by v T.
void ChangeBasis(FactorSide& side, const Matrix<double>& transform, const Context& context) {
  constexpr size_t kBlock = 1024;
  const size_t width = transform.rows();
  const Matrix<float> single = Cast<float>(transform.View());
  std::vector<Matrix<float>> blocks(context.threads);
  context.ParallelFor(side.vectors.rows(), kBlock, [&](size_t begin, size_t end, int thread) {
    if (blocks[thread].size() == 0) blocks[thread] = Matrix<float>(kBlock, width);
    const MatrixView<float> rows = side.vectors.View().Rows(begin, end - begin);
    const MatrixView<float> block = blocks[thread].View().Rows(0, end - begin);
    Gemm(rows, single, block);
    std::copy_n(block.data, block.rows * width, rows.data);
  });
  Matrix<double> half(width, width);
  Gemm(side.ridge, transform, half.View());
  Gemm(transform, half, side.ridge.View(), {.transpose_left = true});
}

// V'V + ridge: what a row of the other side has for a matrix before its own entries.
Matrix<double> SharedMatrix(const FactorSide& side) {
  Matrix<double> matrix = Gramian(std::as_const(side.vectors).View());
  for (size_t i = 0; i < matrix.size(); ++i) matrix.data()[i] += side.ridge.data()[i];
  return matrix;
}

void Whiten(FactorSide& side, FactorSide& other, const Context& context) {
  Matrix<double> factor = SharedMatrix(side);
  if (!CholeskyFactor(factor.View())) throw Error("the least-squares factors are not finite");
  Matrix<double> inverse = ScaledIdentity(factor.rows(), 1);
  SolveLower(factor, inverse.View());
  ChangeBasis(side, inverse, context);
  ChangeBasis(other, factor, context);
}

void UpdateSide(FactorSide& side, const FactorSide& whitened, const Context& context) {
  constexpr int kSteps = 2;
  context.ParallelFor(side.vectors.rows(), 128, [&](size_t begin, size_t end, int /*thread*/) {
    RowSystem system;
    for (size_t i = begin; i < end; ++i) {
      const SparseRow<float> row = side.entries.Row(i);
      system.entries.resize(row.size());
      for (size_t e = 0; e < row.size(); ++e) {
        const uint32_t other = row.indices[e];
        system.entries[e] = RowSystem::Entry::Of(&whitened.vectors(other, 0), row.values[e],
                                                 side.units[i] * whitened.units[other]);
      }
      system.Refine(side.vectors.Row(i), kSteps);
    }
  });
}

// R is about Du^1/2 U S V' Di^1/2. This is the items' half of that, at the size of the users'.
Matrix<float> StartingItems(const Evidence& evidence, const Svd& svd, size_t factors) {
  const double balance = std::pow(evidence.scale.typical_user * evidence.scale.typical_item, 0.25);
  Matrix<float> items(evidence.items(), factors);
  std::vector<double> sizes(std::min(factors, svd.singular_values.size()));
  for (size_t k = 0; k < sizes.size(); ++k) sizes[k] = balance * std::sqrt(svd.singular_values[k]);
  for (size_t item = 0; item < items.rows(); ++item) {
    const double reach = evidence.reaches[item];
    for (size_t k = 0; k < sizes.size(); ++k) {
      items(item, k) = static_cast<float>(svd.right(item, k) * sizes[k] * reach * reach);
    }
  }
  return items;
}

}  // namespace

LeastSquaresFit FitLeastSquares(const Evidence& evidence, const Svd& svd,
                                const LeastSquaresOptions& options, const Context& context) {
  const Matrix<double> ridge = ScaledIdentity(options.factors, options.ridge);
  FactorSide users{evidence.ByUser(), {}, Matrix<float>(evidence.users(), options.factors), ridge};
  FactorSide items{
      evidence.by_item.View(), {}, StartingItems(evidence, svd, options.factors), ridge};
  for (const float degree : evidence.user_degrees) {
    users.units.push_back(static_cast<float>(options.confidence) * evidence.scale.Focus(degree));
  }
  for (const float reach : evidence.reaches) items.units.push_back(1 / reach);

  Whiten(items, users, context);
  for (int sweep = 0; sweep < options.sweeps; ++sweep) {
    context.Progress("least squares", static_cast<double>(sweep) / options.sweeps);
    UpdateSide(users, items, context);
    Whiten(users, items, context);
    UpdateSide(items, users, context);
    Whiten(items, users, context);
  }
  context.Progress("least squares", 1);
  Eigenpairs prior = SymmetricEigen(SharedMatrix(users));
  ChangeBasis(items, prior.vectors, context);
  return {std::move(items.vectors), std::move(prior.values)};
}

}  // namespace rankfold::blend
