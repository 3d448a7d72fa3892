// The SVD and least squares of matrices that Python holds, with no index.
#include <algorithm>
#include <cmath>

#include "engine/analysis/regression.h"
#include "engine/linalg/svd.h"
#include "engine/model/fit_options.h"
#include "tools/python/call.h"
#include "tools/python/convert.h"

namespace rankfold {
namespace {

// The arrays are those of a checked, canonical CSR matrix. Returns S, V and A V.
py::tuple Decompose(const py::buffer& offsets, const py::buffer& indices, const py::buffer& values,
                    size_t columns, bool with_left, int threads, const py::dict& keywords) {
  const auto options = OptionsFrom<FitOptions>(keywords);
  const Borrowed<uint64_t> own_offsets(offsets);
  const Borrowed<uint32_t> own_indices(indices);
  const Borrowed<double> own_values(values);
  const SparseView<double> matrix{columns, own_offsets.values(), own_indices.values(),
                                  own_values.values()};
  Svd svd;
  Matrix<double> left;
  RunReleased(threads, [&](const Context& context) {
    if (!std::ranges::all_of(matrix.values, [](double value) { return std::isfinite(value); })) {
      throw InputError("the matrix holds NaN or infinity");
    }
    svd = TruncatedSvd(matrix, options.ForSvd(options.rank.value_or(1)), context);
    if (with_left && svd.right.size() > 0) left = Multiply(matrix, svd.right.View(), context);
  });
  return py::make_tuple(BlockOf(std::move(svd.singular_values)), BlockOf(std::move(svd.right)),
                        BlockOf(std::move(left)));
}

struct LeastSquaresOptions {
  RegressionSettings settings;

  static void Fields(auto& self, auto&& visit) {
    visit(self.settings.solver, {.name = "solver"});
    visit(self.settings.ridge, {.name = "ridge", .min = 0});
  }
};

// `inputs` has a row for each target, and all are finite.
py::tuple SolveLeastSquares(const py::buffer& inputs, const py::buffer& targets, double norm,
                            int threads, const py::dict& keywords) {
  RegressionSettings settings = OptionsFrom<LeastSquaresOptions>(keywords).settings;
  settings.norm = norm;
  CheckSettings(settings);
  const Borrowed<double> x(inputs);
  const Borrowed<double> y(targets);
  const size_t width = x.values().size() / y.values().size();
  const LinearModel model = Released(threads, [&](const Context& context) {
    Regression regression({.inputs = width, .intercept = false}, settings, context);
    std::vector<double> row(width + 1);
    for (size_t i = 0; i < y.values().size(); ++i) {
      if (i % 4096 == 0) context.CheckCancelled();
      *std::ranges::copy(x.values().subspan(i * width, width), row.begin()).out = y.values()[i];
      regression.Add(row);
    }
    return regression.Fit();
  });
  return py::make_tuple(BlockOf(model.coefficients), model.residual_norm, model.rank,
                        model.condition_number);
}

}  // namespace

void BindAlgebra(py::module_& module) {
  module.def("decompose", Decompose);
  module.def("solve_least_squares", SolveLeastSquares);
}

}  // namespace rankfold
