#include "engine/model/blend/least_squares.h"

#include <chrono>
#include <cmath>
#include <utility>

#include "engine/base/error.h"
#include "engine/linalg/dense.h"
#include "engine/linalg/kernels.h"
#include "engine/linalg/random.h"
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
void ChangeBasis(FactorSide& side, const Matrix<double>& transform, Triangle triangle,
                 const Context& context) {
  const Matrix<float> single = Cast<float>(transform.View());
  context.ParallelFor(side.vectors.rows(), 1024, [&](size_t begin, size_t end, int /*thread*/) {
    MultiplyByTriangle(side.vectors.View().Rows(begin, end - begin), single, triangle);
  });
  Matrix<double> half(transform.rows(), transform.rows());
  Gemm(side.ridge, transform, half.View());
  Gemm(transform, half, side.ridge.View(), {.transpose_left = true});
}

// V'V + ridge: what a row of the other side has for a matrix before its own entries.
Matrix<double> SharedMatrix(const FactorSide& side, const Context& context) {
  const size_t block = 1024 + side.vectors.rows() / context.threads / 2;
  std::vector<Matrix<double>> parts((side.vectors.rows() + block - 1) / block);
  context.ParallelFor(side.vectors.rows(), block, [&](size_t begin, size_t end, int /*thread*/) {
    parts[begin / block] = Gramian(side.vectors.View().Rows(begin, end - begin));
  });
  Matrix<double> sum = side.ridge;
  for (const Matrix<double>& part : parts) {
    Axpy(1, {part.data(), part.size()}, {sum.data(), sum.size()});
  }
  return sum;
}

// Makes the side's shared matrix I. Returns the change of basis that the other side then needs.
Matrix<double> Whiten(FactorSide& side, const Context& context) {
  Matrix<double> factor = SharedMatrix(side, context);
  if (!CholeskyFactor(factor.View())) throw Error("the least-squares factors are not finite");
  Matrix<double> inverse = ScaledIdentity(factor.rows(), 1);
  SolveLower(factor, inverse.View());
  ChangeBasis(side, inverse, Triangle::kUpper, context);
  return factor;
}

void UpdateSide(FactorSide& side, FactorSide& whitened, const Context& context) {
  constexpr int kSteps = 2;
  ChangeBasis(side, Whiten(whitened, context), Triangle::kLower, context);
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
// Factors beyond the SVD's start at random, as large as its last one.
Matrix<float> StartingItems(const Evidence& evidence, const Svd& svd,
                            const LeastSquaresOptions& options) {
  const DegreeScale& scale = evidence.scale;
  const double balance = std::pow(scale.typical_user * scale.typical_item, 0.25);
  std::vector<double> sizes(std::min(options.factors, svd.singular_values.size()));
  for (size_t k = 0; k < sizes.size(); ++k) sizes[k] = balance * std::sqrt(svd.singular_values[k]);
  Matrix<float> items(evidence.items(), options.factors);
  for (size_t item = 0; item < items.rows(); ++item) {
    const double reach = evidence.reaches[item];
    for (size_t k = 0; k < sizes.size(); ++k) {
      items(item, k) = static_cast<float>(svd.right(item, k) * sizes[k] * reach * reach);
    }
    Random random(options.seed, item);
    const double spread =
        sizes.back() * std::sqrt(12 * evidence.item_degrees[item] / scale.typical_item /
                                 static_cast<double>(items.rows()));
    for (float& factor : items.Row(item).subspan(sizes.size())) {
      factor = static_cast<float>(spread * (random.Uniform() - 0.5));
    }
  }
  return items;
}

}  // namespace

LeastSquaresFit FitLeastSquares(const Evidence& evidence, const Svd& svd,
                                const LeastSquaresOptions& options, const Context& context) {
  const Matrix<double> ridge = ScaledIdentity(options.factors, options.ridge);
  FactorSide users{evidence.ByUser(), {}, Matrix<float>(evidence.users(), options.factors), ridge};
  FactorSide items{evidence.by_item.View(), {}, StartingItems(evidence, svd, options), ridge};
  for (const float degree : evidence.user_degrees) {
    users.units.push_back(static_cast<float>(options.confidence) * evidence.scale.Focus(degree));
  }
  for (const float reach : evidence.reaches) items.units.push_back(1 / reach);

  // The SVD is so good a start that more sweeps gain nothing; random factors need more.
  const int sweeps = options.factors > std::max(kFirstRank, svd.singular_values.size()) ? 4 : 2;
  const auto start = std::chrono::steady_clock::now();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    context.Progress("least squares", static_cast<double>(sweep) / sweeps);
    UpdateSide(users, items, context);
    UpdateSide(items, users, context);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  context.Progress("least squares", 1);

  ChangeBasis(users, Whiten(items, context), Triangle::kLower, context);
  Eigenpairs prior = SymmetricEigen(SharedMatrix(users, context));
  users.vectors = {};
  LeastSquaresFit fit{Matrix<float>(evidence.items(), options.factors), std::move(prior.values),
                      took.count() / sweeps};
  Gemm(items.vectors, Cast<float>(prior.vectors.View()), fit.items.View());
  return fit;
}

}  // namespace rankfold::blend
