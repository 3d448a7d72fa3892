#include "engine/model/rating/prior.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "engine/base/error.h"
#include "engine/linalg/dense.h"

namespace rankfold {
namespace {

// Both estimates act as if there were this many more rows, with nothing to learn from them.
constexpr double kImaginedRows = 60;

Matrix<double> FactorOf(Matrix<double> matrix) {
  if (!CholeskyFactor(matrix.View())) throw Error("the prior of the ratings cannot be estimated");
  return matrix;
}

Matrix<double> InverseOf(Matrix<double> matrix) {
  Matrix<double> inverse = FactorOf(std::move(matrix));
  CholeskyInvert(inverse.View());
  return inverse;
}

// The ridge on a feature follows its variance, so that its scale does not matter.
Matrix<double> RidgeCoefficients(const PriorSums& sums, double rows) {
  Matrix<double> normal = Cast<double>(sums.features);
  for (size_t i = 0; i < kFeatures; ++i) {
    const double mean = sums.features(i, kConstantFeature) / rows;
    const double variance = sums.features(i, i) / rows - mean * mean;
    // The other terms outweigh rounding, and keep a feature that is always 0 harmless.
    normal(i, i) += kImaginedRows * variance + 1e-4 * sums.features(i, i) + 1e-12;
  }
  Matrix<double> coefficients(kFeatures, sums.cross.columns);
  Gemm(InverseOf(std::move(normal)), sums.cross, coefficients.View());
  return coefficients;
}

// The sum of (E[x] - B'f)(E[x] - B'f)', made up for the share that B explains by chance.
Matrix<double> ScatterAbout(const PriorSums& sums, const Matrix<double>& coefficients,
                            double rows) {
  Matrix<double> unexplained = Cast<double>(sums.cross);
  Gemm(sums.features, coefficients, unexplained.View(), {.alpha = -1, .beta = 1});
  Matrix<double> scatter = Cast<double>(sums.means);
  const GemmOptions subtract = {.transpose_left = true, .alpha = -1, .beta = 1};
  Gemm(coefficients, unexplained, scatter.View(), subtract);
  Gemm(sums.cross, coefficients, scatter.View(), subtract);
  const double chance = kFeatures / (rows + kImaginedRows);
  for (double& value : std::span(scatter.data(), scatter.size())) value /= 1 - chance;
  return scatter;
}

Matrix<double> Times(const Matrix<double>& left, const Matrix<double>& right,
                     const GemmOptions& options = {}) {
  Matrix<double> product(left.rows(), left.rows());
  Gemm(left, right, product.View(), options);
  return product;
}

// X' M X.
Matrix<double> Sandwiched(const Matrix<double>& middle, const Matrix<double>& x) {
  return Times(x, Times(middle, x), {.transpose_left = true});
}

// T S T'. In the basis where P is the identity and P - C is diagonal, T is (P - C)^-1/2.
Matrix<double> Rescaled(const Matrix<double>& scatter, const Matrix<double>& learned,
                        const Matrix<double>& old) {
  const size_t width = old.rows();
  Matrix<double> whitener(width, width);
  for (size_t i = 0; i < width; ++i) whitener(i, i) = 1;
  SolveLower(FactorOf(old), whitener.View());
  const Eigenpairs pairs = SymmetricEigen(Sandwiched(learned, whitener));
  const Matrix<double> basis = Times(whitener, pairs.vectors);
  Matrix<double> rescaled = Sandwiched(scatter, basis);
  for (size_t i = 0; i < width; ++i) {
    for (size_t j = 0; j < width; ++j) {
      rescaled(i, j) /= std::sqrt(pairs.values[i] * pairs.values[j]);
    }
  }
  return Sandwiched(rescaled, Times(basis, old, {.transpose_left = true}));
}

}  // namespace

void StartPrior(RatingSide side, size_t width, RatingPrior& prior) {
  // A wide start: factors grow fast under it, and those that the data does not need then shrink.
  constexpr float kStartVariance = 0.3F;
  prior.coefficients.assign(kFeatures * width, 0);
  prior.coefficients[kConstantFeature * width + side] = 1;
  prior.precision.assign(width * width, 0);
  for (size_t i = 0; i < width; ++i) prior.precision[i * width + i] = 1 / kStartVariance;
}

void ImprovePrior(RatingSide side, const PriorSums& sums, RatingPrior& prior) {
  // The variances of the imagined rows.
  constexpr double kBiasVariance = 0.15;
  constexpr double kFactorVariance = 0.12;
  // Moving this share of C to the side of S keeps the step short where the data says nothing.
  constexpr double kCaution = 0.1;
  const size_t width = sums.moments.rows;
  const double rows = sums.features(kConstantFeature, kConstantFeature);
  const Matrix<double> old =
      InverseOf(Cast<double>(MatrixView<float>{prior.precision.data(), width, width, width}));

  Matrix<double> coefficients = RidgeCoefficients(sums, rows);
  Matrix<double> scatter = ScatterAbout(sums, coefficients, rows);
  Matrix<double> learned = old;
  for (size_t i = 0; i < width; ++i) {
    // The second term outweighs the rounding in the sums.
    scatter(i, i) +=
        kImaginedRows * (i < 2 ? kBiasVariance : kFactorVariance) + 1e-4 * sums.moments(i, i);
    for (size_t j = 0; j < width; ++j) {
      const double covariance = (sums.moments(i, j) - sums.means(i, j)) / (rows + kImaginedRows);
      scatter(i, j) = scatter(i, j) / (rows + kImaginedRows) + kCaution * covariance;
      learned(i, j) -= (1 - kCaution) * covariance;
      // The constant is not estimated.
      if (i == side || j == side) scatter(i, j) = learned(i, j) = old(i, j);
    }
  }
  for (size_t i = 0; i < kFeatures; ++i) coefficients(i, side) = i == kConstantFeature ? 1 : 0;
  Matrix<double> covariance = Rescaled(scatter, learned, old);
  // If P could grow much thinner than S in some direction, T would blow that up in the others.
  for (size_t i = 0; i < width; ++i) covariance(i, i) += 1e-4 * (1 + sums.moments(i, i) / rows);
  const Matrix<double> precision = InverseOf(std::move(covariance));
  prior.coefficients.assign(coefficients.data(), coefficients.data() + coefficients.size());
  prior.precision.assign(precision.data(), precision.data() + precision.size());
}

}  // namespace rankfold
