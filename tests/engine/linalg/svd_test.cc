#include "engine/linalg/svd.h"

#include <catch2/catch.hpp>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "engine/base/error.h"
#include "tests/engine/linalg/examples.h"

namespace rankfold {
namespace {

using Spectrum = std::vector<double>;

Solver AnySolver() {
  return GENERATE(Solver::kAuto, Solver::kSpectra, Solver::kBlock, Solver::kPower);
}

// The oracle, by one-sided Jacobi rotations: they turn the rows until all are orthogonal.
Spectrum JacobiValues(Matrix<double> a) {
  if (a.rows() > a.columns()) a = Flipped(a);
  const auto dot = [&](size_t p, size_t q) {
    return std::inner_product(a.Row(p).begin(), a.Row(p).end(), a.Row(q).begin(), 0.0);
  };
  for (int sweep = 0; sweep < 12; ++sweep) {
    for (size_t p = 0; p < a.rows(); ++p) {
      for (size_t q = 0; q < p; ++q) {
        const double angle = std::atan2(2 * dot(p, q), dot(q, q) - dot(p, p)) / 2;
        const double cosine = std::cos(angle);
        const double sine = std::sin(angle);
        for (size_t j = 0; j < a.columns(); ++j) {
          const double old = a(p, j);
          a(p, j) = cosine * old - sine * a(q, j);
          a(q, j) = sine * old + cosine * a(q, j);
        }
      }
    }
  }
  Spectrum values;
  for (size_t p = 0; p < a.rows(); ++p) values.push_back(std::sqrt(dot(p, p)));
  std::ranges::sort(values, std::greater());
  return values;
}

// A diagonal matrix mixed by rotations from both sides, which keep its singular values.
Matrix<double> WithSpectrum(size_t rows, size_t columns, const Spectrum& values) {
  Matrix<double> a(rows, columns);
  for (size_t i = 0; i < values.size(); ++i) a(i, i) = values[i];
  Random random(3);
  for (int side = 0; side < 2; ++side) {
    for (size_t p = 0; p < a.rows(); ++p) {
      const size_t q = (p + 1 + random.Below(a.rows() - 1)) % a.rows();
      for (size_t j = 0; j < a.columns(); ++j) {
        const double old = a(p, j);
        a(p, j) = 0.6 * old - 0.8 * a(q, j);
        a(q, j) = 0.8 * old + 0.6 * a(q, j);
      }
    }
    a = Flipped(a);
  }
  return a;
}

template <class Value>
Spectrum MakeSpectrum(size_t count, Value value) {
  Spectrum values;
  for (size_t i = 0; i < count; ++i) values.push_back(value(static_cast<double>(i)));
  return values;
}

// Checks all that a result promises against the true values, for A = `a` after any centring.
void CheckResult(const Matrix<double>& a, const Svd& svd, const SvdOptions& options,
                 Spectrum truth) {
  const double top = truth[0];
  std::erase_if(truth, [&](double value) { return value < 1e-6 * top; });
  const size_t rank = std::min(options.rank, truth.size());
  REQUIRE(svd.singular_values.size() == rank);
  CHECK(std::ranges::is_sorted(svd.singular_values, std::greater()));
  CHECK(Distance(Times(Flipped(svd.right), svd.right), Identity(rank)) < 1e-10);

  const Matrix<double> image = Times(Flipped(a), Times(a, svd.right));
  double worst_value = 0;
  double worst_residual = 0;
  for (size_t j = 0; j < rank; ++j) {
    const double value = svd.singular_values[j];
    worst_value = std::max(worst_value, std::abs(value - truth[j]) / top);
    double squares = 0;
    for (size_t i = 0; i < a.columns(); ++i) {
      squares += std::pow(image(i, j) / (value * value) - svd.right(i, j), 2);
    }
    worst_residual = std::max(worst_residual, std::sqrt(squares));
  }
  CHECK(worst_value < 1e-4);
  CHECK(worst_residual < options.tolerance);
  CHECK(svd.worst_residual == Approx(worst_residual).margin(options.tolerance / 10));

  const double next = rank < truth.size() ? truth[rank] : 0;
  CHECK(svd.spectral_error == Approx(next).margin(1e-4 * top));
  CHECK(svd.spectral_bound > next);
  CHECK(svd.spectral_bound < 1.01 * next + 2e-5 * top);
  double dropped = 0;
  for (size_t i = rank; i < truth.size(); ++i) dropped += truth[i] * truth[i];
  CHECK(svd.frobenius_error == Approx(std::sqrt(dropped)).epsilon(1e-3).margin(1e-6 * top));
}

Svd Decompose(const Matrix<double>& a, const SvdOptions& options, const Context& context = {}) {
  return TruncatedSvd(Compress(a).View(), options, context);
}

void CheckSvd(const Matrix<double>& a, const SvdOptions& options, const Spectrum& truth) {
  CAPTURE(a.rows(), a.columns(), options.rank, options.solver);
  const Svd svd = Decompose(a, options);
  if (options.solver != Solver::kAuto) CHECK(svd.solver == options.solver);
  CheckResult(options.center ? Centered(a) : a, svd, options, truth);
}

TEST_CASE("A low rank is found, and lowers the rank asked for") {
  const SvdOptions options{.rank = GENERATE(size_t{3}, size_t{50}), .solver = AnySolver()};
  CheckSvd(Tabulate(5, 5, [](size_t i, size_t j) { return (i + 1) * (j + 1); }), options, {55});
  CheckSvd(Tabulate(1, 1, [](size_t, size_t) { return -4; }), options, {4});
  CheckSvd(Tabulate(1, 9, [](size_t, size_t) { return 1; }), options, {3});
  CheckSvd(Tabulate(400, 300, [](size_t, size_t) { return 1; }), options, {std::sqrt(120000)});
  CheckSvd(WithSpectrum(300, 400, {9, 4, 4, 1, 0.001}), options, {9, 4, 4, 1, 0.001});
}

TEST_CASE("The scale of the matrix does not matter") {
  const double scale = GENERATE(1e-300, 1e-12, 1e-7, 1.0, 1e7, 1e12, 1e300);
  const Svd svd =
      Decompose(Tabulate(30, 20, [&](size_t, size_t) { return scale; }), {.solver = AnySolver()});
  REQUIRE(svd.singular_values.size() == 1);
  CHECK(svd.singular_values[0] / scale == Approx(std::sqrt(600)));
  CHECK(svd.right(0, 0) == Approx(1 / std::sqrt(20)));
}

TEST_CASE("Zeros, and constant columns once centred, give no values") {
  CHECK(Decompose(Matrix<double>(4, 3), {}).singular_values.empty());
  CHECK(Decompose(Matrix<double>(0, 0), {.center = true}).singular_values.empty());
  const Svd svd = Decompose(Tabulate(77, 3, [](size_t, size_t) { return 0.1; }), {.center = true});
  CHECK(svd.singular_values.empty());
  CHECK(svd.centroid == Spectrum(3, 0.1));
}

TEST_CASE("Every copy of a repeated value is found") {
  const SvdOptions options{.rank = GENERATE(size_t{10}, size_t{20}, size_t{64}),
                           .solver = GENERATE(Solver::kSpectra, Solver::kBlock)};
  for (const size_t size : {40, 2000}) CheckSvd(Identity(size), options, Spectrum(size, 1));
  const Matrix<double> block = RandomMatrix(50, 30, 0.3);
  const Spectrum values = JacobiValues(block);
  for (const size_t copies : {12, 40}) {
    const auto entry = [&](size_t i, size_t j) {
      return i / 50 == j / 30 ? block(i % 50, j % 30) : 0;
    };
    Spectrum truth;
    for (const double value : values) truth.insert(truth.end(), copies, value);
    CheckSvd(Tabulate(50 * copies, 30 * copies, entry), options, truth);
  }
}

TEST_CASE("Steep, flat and clustered spectra are resolved") {
  const SvdOptions options{.rank = GENERATE(size_t{10}, size_t{64}),
                           .solver = GENERATE(Solver::kSpectra, Solver::kBlock)};
  const auto check = [&](auto value) {
    const Spectrum values = MakeSpectrum(600, value);
    CheckSvd(WithSpectrum(700, 600, values), options, values);
    CheckSvd(WithSpectrum(600, 700, values), options, values);
  };
  check([](double i) { return std::pow(0.85, i); });
  check([](double i) { return std::pow(0.3, i); });
  check([](double i) { return std::cos(i * std::numbers::pi / 1300); });
  check([](double i) { return i < 1 ? 3000 : 1 / std::sqrt(i); });
  check([](double i) { return i < 1 ? 1.0005 : 1; });
  check([](double i) { return i < 45 ? 2 - 1e-5 * i : 1 - i / 1000; });
}

TEST_CASE("Random matrices match a dense SVD, up to their full rank") {
  const Matrix<double> tall = RandomMatrix(90, 48, 0.2);
  const Matrix<double> a = GENERATE(false, true) ? Flipped(tall) : tall;
  const SvdOptions options{.rank = GENERATE(size_t{1}, size_t{16}, size_t{47}, size_t{48}),
                           .solver = AnySolver(),
                           .center = GENERATE(false, true)};
  CheckSvd(a, options, JacobiValues(options.center ? Centered(a) : a));
}

TEST_CASE("Centring is accurate where the mean dwarfs the spread") {
  Matrix<double> a = GENERATE(RandomMatrix(200, 40, 0.5), RandomMatrix(40, 200, 0.5));
  for (size_t i = 0; i < a.rows(); ++i) {
    for (size_t j = 0; j < a.columns(); j += 3) a(i, j) += 1e11;
    a(i, 1) = i % 20 == 0 ? 0 : 3;
  }
  CheckSvd(a, {.rank = 10, .solver = AnySolver(), .center = true}, JacobiValues(Centered(a)));
}

TEST_CASE("A tight tolerance is met") {
  const Spectrum values = MakeSpectrum(400, [](double i) { return 1 / std::sqrt(i + 1); });
  CheckSvd(WithSpectrum(500, 400, values), {.rank = 8, .solver = AnySolver(), .tolerance = 1e-10},
           values);
}

TEST_CASE("A solver that runs out of iterations says so, unless nothing is to be verified") {
  const Matrix<double> a = RandomMatrix(900, 800, 0.02);
  SvdOptions options{.rank = 20, .solver = AnySolver(), .iterations = 1};
  CHECK_THROWS_WITH(Decompose(a, options), Catch::Contains("did not converge: raise --iterations"));
  options.verify = false;
  if (options.solver != Solver::kSpectra) CHECK(Decompose(a, options).right.columns() == 20);
}

TEST_CASE("Runs repeat exactly, and other threads or seeds change only the rounding") {
  const Matrix<double> a = RandomMatrix(3000, 1100, 0.03);
  const Svd first = Decompose(a, {.rank = 6, .tolerance = 1e-4}, {.threads = 2});
  const Svd again = Decompose(a, {.rank = 6, .tolerance = 1e-4}, {.threads = 2});
  CHECK(first.singular_values == again.singular_values);
  CHECK(Distance(first.right, again.right) == 0);
  const Svd other = Decompose(a, {.rank = 6, .tolerance = 1e-4, .seed = 2}, {.threads = 1});
  CHECK(Distance(first.right, other.right) < 1e-3);
}

TEST_CASE("Progress rises to 1, and cancelling stops the work") {
  const Matrix<double> a = RandomMatrix(300, 200, 0.1);
  const SvdOptions options{.rank = 5, .solver = AnySolver()};
  std::vector<double> fractions;
  Context context;
  context.on_progress = [&](std::string_view, double fraction) { fractions.push_back(fraction); };
  Decompose(a, options, context);
  CHECK(fractions.size() > 5);
  CHECK(std::ranges::is_sorted(fractions));
  CHECK(fractions.back() == 1);
  fractions.clear();
  context.is_cancelled = [&] { return fractions.size() == 4; };
  CHECK_THROWS_AS(Decompose(a, options, context), Cancelled);
}

}  // namespace
}  // namespace rankfold
