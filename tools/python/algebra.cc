// The SVD and least squares of matrices that Python holds, with no index.
#include <algorithm>
#include <functional>
#include <numeric>

#include "engine/analysis/regression.h"
#include "engine/linalg/svd.h"
#include "engine/model/fit_options.h"
#include "tools/python/call.h"
#include "tools/python/convert.h"

namespace rankfold {
namespace {

constexpr size_t kEntriesAtOnce = 1 << 18;

// The caller's matrix as the engine reads it. What it lacks for that is made here: the values as
// doubles, and the columns of a dense matrix, which comes without indices.
class EngineMatrix {
 public:
  template <class T>
  EngineMatrix(const SparseView<T>& given, const Context& context)
      : view_{given.columns, given.offsets, given.indices, {}} {
    const size_t entries = given.values.size();
    if constexpr (std::is_same_v<T, double>) {
      view_.values = given.values;
    } else {
      values_ = Matrix<double>(1, entries);
      context.ParallelFor(entries, kEntriesAtOnce, [&](size_t begin, size_t end, int /*thread*/) {
        std::copy_n(&given.values[begin], end - begin, &values_(0, begin));
      });
      view_.values = values_.Row(0);
    }
    if (given.indices.size() == entries) return;
    indices_ = Matrix<uint32_t>(given.rows(), given.columns);
    context.ParallelFor(given.rows(), 1 + kEntriesAtOnce / given.columns,
                        [&](size_t begin, size_t end, int /*thread*/) {
                          for (size_t i = begin; i < end; ++i)
                            std::iota(indices_.Row(i).begin(), indices_.Row(i).end(), 0);
                        });
    view_.indices = {indices_.data(), entries};
  }

  const SparseView<double>& view() const { return view_; }

 private:
  SparseView<double> view_;
  Matrix<double> values_;
  Matrix<uint32_t> indices_;
};

// U = A V / S, or A V.
template <class T>
Matrix<T> LeftVectors(const SparseView<double>& matrix, const Svd& svd, bool as_units,
                      const Context& context) {
  std::vector<double> scales = svd.singular_values;
  for (double& scale : scales) scale = as_units ? 1 / scale : 1;
  Matrix<T> left(matrix.rows(), scales.size());
  context.ParallelFor(matrix.rows(), 256, [&](size_t begin, size_t end, int /*thread*/) {
    SparseView<double> rows = matrix;
    rows.offsets = rows.offsets.subspan(begin, end - begin + 1);
    const Matrix<double> block = Multiply(rows, svd.right.View(), {.threads = 1});
    for (size_t i = begin; i < end; ++i) {
      std::ranges::transform(block.Row(i - begin), scales, left.Row(i).begin(), std::multiplies());
    }
  });
  return left;
}

// The arrays are those of a checked, canonical CSR matrix. Returns S, V and, in the type of the
// values, what `left` names: "U", "AV" or "".
template <class T>
py::tuple Decompose(const py::buffer& offsets, const py::buffer& indices, const py::buffer& values,
                    size_t columns, const std::string& left, int threads,
                    const py::dict& keywords) {
  const auto options = OptionsFrom<FitOptions>(keywords);
  const Borrowed<uint64_t> own_offsets(offsets);
  const Borrowed<uint32_t> own_indices(indices);
  const Borrowed<T> own_values(values);
  const SparseView<T> given{columns, own_offsets.values(), own_indices.values(),
                            own_values.values()};
  Svd svd;
  Matrix<T> vectors;
  RunReleased(threads, [&](const Context& context) {
    const EngineMatrix matrix(given, context);
    SvdOptions asked = options.ForSvd(options.rank.value_or(1));
    asked.with_errors = false;
    if constexpr (std::is_same_v<T, float>) asked.singles = given.values;
    svd = TruncatedSvd(matrix.view(), asked, context);
    if (left.empty() || svd.right.size() == 0) return;
    vectors = LeftVectors<T>(matrix.view(), svd, left == "U", context);
  });
  return py::make_tuple(BlockOf(std::move(svd.singular_values)), BlockOf(std::move(svd.right)),
                        BlockOf(std::move(vectors)));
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
  module.def("decompose", Decompose<double>);
  module.def("decompose_single", Decompose<float>);
  module.def("solve_least_squares", SolveLeastSquares);
}

}  // namespace rankfold
