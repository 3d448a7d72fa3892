#include "engine/model/blend/least_squares.h"

#include <cmath>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/stopwatch.h"
#include "engine/linalg/distributed.h"
#include "engine/linalg/kernels.h"
#include "engine/linalg/random.h"
#include "engine/model/blend/row_system.h"

namespace rankfold::blend {
namespace {

// The users or the items. Both sides change basis together, in ways that keep X Y', so the ridge
// is a matrix.
struct FactorSide {
  Shares shares;
  SparseView<float> entries;  // of this process's share
  std::vector<float> units;   // an entry's confidence is its strength times its two sides' units
  Matrix<float> vectors;
  Matrix<double> ridge;

  MatrixView<float> Own() { return vectors.View().Rows(shares.first(), shares.count()); }
};

Matrix<double> ScaledIdentity(size_t size, double value) {
  Matrix<double> matrix(size, size);
  for (size_t i = 0; i < size; ++i) matrix(i, i) = value;
  return matrix;
}

// Replaces each of this process's vectors v by v T.
void ChangeBasis(FactorSide& side, const Matrix<double>& transform, Triangle triangle,
                 const Context& context) {
  const Matrix<float> single = Cast<float>(transform.View());
  context.ParallelFor(side.shares.count(), 1024, [&](size_t begin, size_t end, int /*thread*/) {
    MultiplyByTriangle(side.Own().Rows(begin, end - begin), single, triangle);
  });
  Matrix<double> half(transform.rows(), transform.rows());
  Gemm(side.ridge, transform, half.View());
  Gemm(transform, half, side.ridge.View(), {.transpose_left = true});
}

// V'V + ridge: what a row of the other side has for a matrix before its own entries.
Matrix<double> SharedMatrix(FactorSide& side, const Context& context) {
  const MatrixView<const float> own = side.Own();
  const size_t block = 1024 + own.rows / context.threads / 2;
  std::vector<Matrix<double>> parts((own.rows + block - 1) / block);
  context.ParallelFor(own.rows, block, [&](size_t begin, size_t end, int /*thread*/) {
    parts[begin / block] = Gramian(own.Rows(begin, end - begin));
  });
  Matrix<double> sum =
      context.team->leads() ? side.ridge : Matrix<double>(own.columns, own.columns);
  for (const Matrix<double>& part : parts) {
    Axpy(1, {part.data(), part.size()}, {sum.data(), sum.size()});
  }
  context.team->Sum(sum);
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
  whitened.shares.Fill(whitened.vectors);
  const MatrixView<float> own = side.Own();
  const std::span<const float> units = side.shares.Own(side.units);
  context.ParallelFor(own.rows, 128, [&](size_t begin, size_t end, int /*thread*/) {
    RowSystem system;
    for (size_t i = begin; i < end; ++i) {
      const SparseRow<float> row = side.entries.Row(i);
      system.entries.resize(row.size());
      for (size_t e = 0; e < row.size(); ++e) {
        const uint32_t other = row.indices[e];
        system.entries[e] = RowSystem::Entry::Of(&whitened.vectors(other, 0), row.values[e],
                                                 units[i] * whitened.units[other]);
      }
      system.Refine(own.Row(i), kSteps);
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
  for (size_t item = evidence.item_shares.first(); item < evidence.item_shares.end(); ++item) {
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
  FactorSide users{evidence.user_shares,
                   evidence.ByUser(),
                   {},
                   Matrix<float>(evidence.user_shares.total(), options.factors),
                   ridge};
  FactorSide items{
      evidence.item_shares, evidence.OwnItems(), {}, StartingItems(evidence, svd, options), ridge};
  for (const float degree : evidence.user_degrees) {
    users.units.push_back(static_cast<float>(options.confidence) * evidence.scale.Focus(degree));
  }
  users.units = context.team->Join(std::move(users.units));
  for (const float reach : evidence.reaches) items.units.push_back(1 / reach);

  // The SVD is so good a start that more sweeps gain nothing; random factors need more.
  const int sweeps = options.factors > std::max(kFirstRank, svd.singular_values.size()) ? 4 : 2;
  const Stopwatch stopwatch;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    context.Progress("least squares", static_cast<double>(sweep) / sweeps);
    UpdateSide(users, items, context);
    UpdateSide(items, users, context);
  }
  const double seconds = stopwatch.Seconds();
  context.Progress("least squares", 1);

  ChangeBasis(users, Whiten(items, context), Triangle::kLower, context);
  Eigenpairs prior = AgreedEigen(SharedMatrix(users, context), *context.team);
  users.vectors = {};
  LeastSquaresFit fit{Matrix<float>(evidence.items(), options.factors), std::move(prior.values),
                      seconds / sweeps};
  Gemm(items.Own(), Cast<float>(prior.vectors.View()),
       fit.items.View().Rows(items.shares.first(), items.shares.count()));
  items.shares.Fill(fit.items);
  return fit;
}

}  // namespace rankfold::blend
