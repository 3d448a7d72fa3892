// The truncated singular value decomposition A ~ A_k = U S V' of a sparse matrix. With centring,
// A stands for the matrix less its mean row, which is never formed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "engine/linalg/matrix.h"
#include "engine/linalg/sparse.h"

namespace rankfold {

enum class Solver { kAuto, kSpectra, kBlock, kPower, kDense };
constexpr std::array<std::string_view, 5> EnumNames(Solver /*unused*/) {
  return {"auto", "spectra", "block", "power", "dense"};
}

struct SvdOptions {
  size_t rank = 64;
  Solver solver = Solver::kAuto;     // only kAuto may choose the dense solver
  double tolerance = 1e-3;           // on |A'u - s v| / s
  std::optional<size_t> iterations;  // a limit on the solver's steps
  bool center = false;
  uint64_t seed = 1;
  // False where the vectors only start or tune something else: nothing is then checked, and the
  // residual and the spectral error are not set.
  bool verify = true;
  // False spares the further pair that the spectral and Frobenius errors and their bound need.
  bool with_errors = true;
  // The matrix's values as floats, if the caller has them anyway, which spares a copy.
  std::span<const float> singles;
};

// What a decomposition took.
struct SvdWork {
  double seconds = 0;
  uint64_t products = 0;       // the vectors that the solvers multiplied by the Gram operator
  uint64_t product_bytes = 0;  // what this process sent to others for those
};

struct Svd {
  std::vector<double> singular_values;  // falling; fewer than asked if the rank of A is lower
  Matrix<double> right;                 // V: a row for each column of A. U S is A V.
  std::vector<double> centroid;         // the mean row with centring, else empty
  Solver solver = Solver::kAuto;        // the one that ran
  double worst_residual = 0;
  double spectral_error = 0;   // |A - A_k|_2, the estimate of sigma(k+1)
  double spectral_bound = 0;   // at least |A - A_k|_2, rounding of float factors included
  double frobenius_error = 0;  // |A - A_k|_F
  double frobenius_norm = 0;   // |A|_F
  SvdWork work;
};

// The same input, options and thread count give the same bytes. A matrix of zeros gives no values.
// Lowers the rank without a notice. Throws Error if the result cannot be verified. In a team, each
// process gives its rows and gets the whole result.
Svd TruncatedSvd(const SparseView<double>& matrix, const SvdOptions& options,
                 const Context& context);

// An upper estimate of the bytes that TruncatedSvd allocates in this process, which holds
// `entries` of a matrix with so many rows and columns in all.
size_t SvdMemory(size_t rows, size_t columns, size_t entries, size_t rank, const Context& context);

}  // namespace rankfold
