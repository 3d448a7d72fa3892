#include <catch2/catch.hpp>
#include <hwy/targets.h>

#include <limits>

#include "engine/linalg/dense.h"
#include "engine/linalg/gram.h"
#include "engine/linalg/kernels.h"
#include "engine/linalg/panel.h"
#include "tests/engine/linalg/examples.h"

namespace rankfold {
namespace {

template <class T>
constexpr double kClose = 1000 * std::numeric_limits<T>::epsilon();

template <class Check>
void ForEachInstructionSet(const Check& check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEMPLATE_TEST_CASE("Vector kernels match plain loops on every instruction set", "", float, double) {
  using T = TestType;
  const size_t width = GENERATE(1, 3, 16, 23, 64, 119);
  const Matrix<T> a = RandomMatrix<T>(20, 30, GENERATE(0.2, 1.0));
  const Matrix<T> x = RandomMatrix<T>(30, width);
  ForEachInstructionSet([&] {
    CHECK(Distance(Multiply(Compress(a).View(), x, Context{}), Times(a, x)) < kClose<T>);
    CHECK(Dot(x.Row(0), x.Row(1)) == Approx(Times(x, Flipped(x))(0, 1)).margin(kClose<T>));
    Matrix<T> y = x;
    Axpy(T{3}, x.Row(1), y.Row(0));
    const auto expected = [&](size_t i, size_t j) { return x(i, j) + (i == 0 ? 3 * x(1, j) : 0); };
    CHECK(Distance(y, Tabulate(2, width, expected)) < kClose<T>);
  });
}

TEMPLATE_TEST_CASE("The Gram operator matches plain loops on every instruction set", "", float,
                   double) {
  using T = TestType;
  const bool center = GENERATE(false, true);
  const size_t width = GENERATE(size_t{1}, kPanelWidth);
  // Tall enough for several threads and several rounds.
  static const Matrix<double> kSparse = RandomMatrix(100000, 16, 0.1);
  static const Matrix<double> kSomeRowsFull = RandomMatrix(1003, 16, 0.99);
  const Matrix<double>& a = GENERATE(false, true) ? kSomeRowsFull : kSparse;
  const Matrix<double> b = center ? Centered(a) : a;
  const SparseMatrix<double> sparse = Compress(a);
  const Context context{.threads = 3};
  const CenteredMatrix matrix(sparse.View(), center, context);
  const Matrix<T> x = RandomMatrix<T>(16, width);
  const Matrix<double> gram = Times(Flipped(b), b);
  double trace = 0;
  for (size_t i = 0; i < gram.rows(); ++i) trace += gram(i, i);
  const auto scaled = [&](size_t i, size_t j) { return gram(i, j) / trace; };
  const Matrix<double> expected = Times(Tabulate(16, 16, scaled), x);
  ForEachInstructionSet([&] {
    Matrix<T> y(16, width);
    GramOperator<T>(matrix.view(), context).Apply(x, y.View());
    CHECK(Distance(y, expected) < kClose<T>);
  });
}

TEMPLATE_TEST_CASE("Panels become orthonormal on every instruction set, whatever their rank", "",
                   float, double) {
  using T = TestType;
  const size_t rows = GENERATE(48, 1040);
  const Context context;
  ForEachInstructionSet([&] {
    const PanelAlgebra<T> algebra(context);
    const Matrix<T> first = RandomMatrix<T>(rows, kPanelWidth);
    std::vector<Panel<T>> panels = {first, first, Panel<T>(rows, kPanelWidth)};
    Random random(1);
    for (size_t p = 0; p < panels.size(); ++p) {
      algebra.Orthonormalize({panels.data(), p}, panels[p], random);
    }
    const Matrix<double> q = Tabulate(
        rows, 48, [&](size_t i, size_t j) { return panels[j / kPanelWidth](i, j % kPanelWidth); });
    CHECK(Distance(Times(Flipped(q), q), Identity(48)) < kClose<T>);
    CHECK(Distance(algebra.Inner(panels, first), Times(Flipped(q), first)) < kClose<T>);
    Panel<T> remainder = first;
    algebra.Project({panels.data(), 1}, remainder);
    CHECK(Distance(remainder, Panel<T>(rows, kPanelWidth)) < kClose<T>);
    const Matrix<double> rotation = RandomMatrix(48, 10);
    algebra.Rotate(panels, rotation);
    CHECK(Distance(panels[0], Times(q, rotation)) < kClose<T>);
  });
}

TEST_CASE("Transposing gives sorted rows with any number of threads") {
  const Matrix<double> dense = RandomMatrix(200, 37, 0.05);
  const SparseMatrix<double> expected = Compress(Flipped(dense));
  const auto actual = Transpose(Compress(dense).View(), Context{.threads = GENERATE(1, 3)});
  CHECK(actual.columns == 200);
  CHECK(actual.offsets == expected.offsets);
  CHECK(actual.indices == expected.indices);
  CHECK(actual.values == expected.values);
}

TEMPLATE_TEST_CASE("Dense products and factorisations match plain loops", "", float, double) {
  using T = TestType;
  const Matrix<T> y = RandomMatrix<T>(40, 7);
  const Matrix<double> normal = Times(Flipped(y), y);
  CHECK(Distance(Gramian(y.View()), normal) < kClose<T>);
  Matrix<T> factor = Cast<T>(normal.View());
  Gemm(y, y, factor.View(), {.transpose_left = true, .alpha = 3, .beta = -2});
  CHECK(Distance(factor, normal) < kClose<T>);

  REQUIRE(CholeskyFactor(factor.View()));
  CHECK(Distance(Times(factor, Flipped(factor)), normal) < kClose<T>);
  Matrix<T> solved = y;
  CholeskySolve(factor, solved.Row(0));
  CHECK(Distance(Times(solved, normal), Cast<T>(y.View().Rows(0, 1))) < kClose<T>);
  Matrix<T> whitened = y;
  SolveLower(factor, whitened.View());
  CHECK(Distance(Times(Flipped(whitened), whitened), Identity(7)) < kClose<T>);
  CholeskyInvert(factor.View());
  CHECK(Distance(Times(factor, normal), Identity(7)) < kClose<T>);
  CHECK_FALSE(CholeskyFactor(Matrix<T>(3, 3).View()));

  const Eigenpairs pairs = SymmetricEigen(normal);
  CHECK(std::ranges::is_sorted(pairs.values, std::greater()));
  const auto stretched = [&](size_t i, size_t j) { return pairs.vectors(i, j) * pairs.values[j]; };
  CHECK(Distance(Times(Tabulate(7, 7, stretched), Flipped(pairs.vectors)), normal) < 1e-12);
}

}  // namespace
}  // namespace rankfold
