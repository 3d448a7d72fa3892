// Fits one column of a table to others, by least squares or in another norm.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/analysis/linear_model.h"
#include "engine/base/context.h"
#include "engine/base/fields.h"
#include "storage/formats/read_options.h"

namespace rankfold {

struct RegressOptions {
  std::string target;
  std::vector<std::string> column;
  int64_t degree = 1;
  bool intercept = true;
  double ridge = 0;
  RegressionSolver solver = RegressionSolver::kAuto;
  std::string norm = "2";
  std::string predict;
  bool explain = false;
  std::string plot;
  TableOptions table;

  static void Fields(auto& self, auto&& visit) {
    visit(self.target, {.name = "target",
                        .help = "the column to predict: a name, or a position from 1",
                        .value = "COLUMN"});
    visit(self.column,
          {.name = "column",
           .help = "a column to predict it from (default: all other columns of numbers)",
           .value = "COLUMN"});
    visit(self.degree, {.name = "degree",
                        .help = "use the powers of each column up to this one",
                        .value = "D",
                        .min = 1,
                        .max = 100});
    visit(self.intercept, {.name = "intercept", .help = "fit a constant term"});
    visit(self.ridge, {.name = "ridge",
                       .help = "the penalty on each squared coefficient but the intercept",
                       .value = "L",
                       .min = 0});
    visit(self.solver, {.name = "solver", .help = "how to solve the least-squares problem"});
    visit(self.norm,
          {.name = "norm",
           .help = "the norm of the residuals to minimise: 2, 1, inf or any number above 1",
           .value = "P"});
    visit(self.predict, {.name = "predict",
                         .help = "predict the target for each row of this table",
                         .value = "FILE",
                         .local = true});
    visit(self.explain,
          {.name = "explain", .help = "show the normal equations and a basis of the null space"});
    visit(self.plot, {.name = "plot",
                      .help = "draw the fit and its residuals",
                      .value = "FILE.svg",
                      .local = true});
    TableOptions::Fields(self.table, visit);
  }
};

struct NormalEquations {
  std::vector<std::vector<double>> matrix;
  std::vector<double> right_side;

  static void Fields(auto& self, auto&& visit) {
    visit(self.matrix, {.name = "matrix", .help = "X'X, and the ridge penalty on its diagonal"});
    visit(self.right_side, {.name = "right_side", .help = "X'y"});
  }
};

struct RegressResult {
  std::string target;
  std::vector<std::string> names;
  std::vector<double> coefficients;
  int64_t rank = 0;
  std::vector<std::string> dependent;
  int64_t rows = 0;
  int64_t skipped_rows = 0;
  std::string solver;
  std::string norm;
  double residual_norm = 0;
  double r_squared = 0;
  double condition_number = 0;
  std::optional<Inference> inference;  // in the norm 2 without ridge, given more rows than rank
  std::optional<NormalEquations> normal_equations;
  std::optional<std::vector<std::vector<double>>> null_space;
  std::optional<std::vector<std::optional<double>>> predictions;

  static void Fields(auto& self, auto&& visit) {
    visit(self.names, {.name = "names", .help = "the terms"});
    visit(self.coefficients, {.name = "coefficients", .help = "one for each term"});
    visit(self.rank, {.name = "rank", .help = "how many terms are independent"});
    visit(self.dependent, {.name = "dependent", .help = "the terms that others add up to"});
    visit(self.target, {.name = "target", .help = "the column that was fitted"});
    visit(self.rows, {.name = "rows", .help = "the rows used"});
    visit(self.skipped_rows, {.name = "skipped_rows", .help = "the rows left out"});
    visit(self.solver, {.name = "solver", .help = "the solver that ran"});
    visit(self.norm, {.name = "norm", .help = "the norm that was minimised"});
    visit(self.residual_norm, {.name = "residual_norm", .help = "|y - X b| in that norm"});
    visit(self.r_squared, {.name = "r_squared", .help = "the share of y's variation explained"});
    visit(self.condition_number, {.name = "condition_number", .help = "sigma(1) / sigma(rank)"});
    if (self.inference) Inference::Fields(*self.inference, visit);
    visit(self.normal_equations, {.name = "normal_equations", .help = "X'X b = X'y"});
    visit(self.null_space,
          {.name = "null_space", .help = "add any mix of these to b for another minimiser"});
    visit(self.predictions,
          {.name = "predictions", .help = "one for each row; null where a cell is empty"});
  }
};

// `path` may be "-". Rows with an empty cell in a column that is used are left out, with a notice.
RegressResult Regress(const std::string& path, const RegressOptions& options,
                      const Context& context);

}  // namespace rankfold
