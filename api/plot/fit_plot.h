// The picture of a regression: the data with the fit, and the residuals.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/plot/figure.h"
#include "engine/analysis/linear_model.h"
#include "engine/linalg/random.h"

namespace rankfold {

class FitPlot {
 public:
  // `names` and each row hold the inputs and then the target.
  FitPlot(const Formula& formula, std::vector<std::string> names)
      : formula_(formula), names_(std::move(names)) {}

  // Keeps a uniform sample of kPlottedDots rows.
  void Add(std::span<const double> row);
  // One input is drawn with the fitted curve; several as the target against its fitted value.
  Figure Draw(const LinearModel& model) const;

 private:
  Formula formula_;
  std::vector<std::string> names_;
  std::vector<std::vector<double>> sample_;
  uint64_t seen_ = 0;
  Random random_{1};
};

}  // namespace rankfold
