#include "api/regress.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/plot/figure.h"
#include "api/plot/fit_plot.h"
#include "engine/analysis/regression.h"
#include "storage/formats/table_reader.h"

namespace rankfold {
namespace {

// Memory grows with the square of the terms, and time with the cube.
constexpr size_t kMostTerms = 4000;

std::string ShortList(std::span<const std::string> names) {
  constexpr size_t kShown = 12;
  std::string list =
      fmt::format("{}", fmt::join(names.first(std::min(kShown, names.size())), ", "));
  return names.size() > kShown ? fmt::format("{} and {} more", list, names.size() - kShown) : list;
}

RegressionSettings SettingsOf(const RegressOptions& options) {
  RegressionSettings settings{.solver = options.solver, .ridge = options.ridge};
  if (!absl::SimpleAtod(options.norm, &settings.norm)) {
    throw UsageError("--norm is '{}', but must be inf or a number", options.norm);
  }
  CheckSettings(settings);
  return settings;
}

size_t RequireColumn(const TableReader& table, const std::string& path, const std::string& name) {
  if (const std::optional<size_t> column = table.Find(name)) return *column;
  throw UsageError("{} has no column '{}'; its columns are {}", path, name,
                   ShortList(table.names()));
}

// The inputs, and then the target.
std::vector<size_t> ChooseRegressionColumns(const TableReader& table, const std::string& path,
                                            const RegressOptions& options, const Context& context) {
  if (options.target.empty()) {
    throw UsageError("give the column to predict with --target: {}", ShortList(table.names()));
  }
  const size_t target = RequireColumn(table, path, options.target);
  std::vector<size_t> columns;
  for (const std::string& name : options.column) {
    if (columns.emplace_back(RequireColumn(table, path, name)) == target) {
      throw UsageError("'{}' is the target, so it cannot also be a --column", name);
    }
  }
  std::vector<std::string> left_out;
  for (size_t column = 0; options.column.empty() && column < table.names().size(); ++column) {
    const std::string& name = table.names()[column];
    if (column == target) continue;
    // R and pandas save row numbers in a first column without a name.
    if (table.HoldsNumbers(column) && (column > 0 || !name.empty())) {
      columns.push_back(column);
    } else {
      left_out.push_back(name.empty() ? fmt::format("unnamed column {}", column + 1) : name);
    }
  }
  if (columns.empty()) throw InputError("{}: there is no other column of numbers to fit on", path);
  if (!left_out.empty()) {
    context.Notice(fmt::format("left out as text or labels: {}", ShortList(left_out)));
  }
  columns.push_back(target);
  return columns;
}

std::vector<std::string> TermNames(const Formula& formula, std::span<const std::string> inputs) {
  std::vector<std::string> names;
  if (formula.intercept) names.emplace_back("intercept");
  for (const std::string& input : inputs) {
    names.push_back(input);
    for (size_t power = 2; power <= formula.degree; ++power) {
      names.push_back(fmt::format("{}^{}", input, power));
    }
  }
  return names;
}

void ReportDependences(const LinearModel& model, RegressResult& result, const Context& context) {
  std::vector<std::string> clauses;
  for (const Dependence& dependence : model.dependences) {
    const std::string& name = result.dependent.emplace_back(result.names[dependence.term]);
    std::vector<std::string> others;
    for (const size_t other : dependence.others) others.push_back(result.names[other]);
    clauses.push_back(others.empty() ? name + " (all zeros)"
                                     : fmt::format("{} (on {})", name, ShortList(others)));
  }
  if (clauses.empty()) return;
  context.Notice(fmt::format(
      "the rank is {} of {}, so this is the minimum-norm solution; dependent columns: {}",
      model.rank, result.names.size(), ShortList(clauses.size() > 3 ? result.dependent : clauses)));
}

void ExplainModel(const LinearModel& model, RegressResult& result) {
  const size_t terms = model.coefficients.size();
  NormalEquations& equations = result.normal_equations.emplace();
  for (size_t i = 0; i < terms; ++i) {
    const auto row = model.normal_equations.Row(i);
    equations.matrix.emplace_back(row.begin(), row.end() - 1);
    equations.right_side.push_back(row.back());
  }
  result.null_space.emplace();
  for (const Dependence& dependence : model.dependences) {
    std::vector<double>& vector = result.null_space->emplace_back(terms);
    vector[dependence.term] = 1;
    for (size_t k = 0; k < dependence.others.size(); ++k) {
      vector[dependence.others[k]] = -dependence.multiples[k];
    }
  }
}

// Columns go by name. Where neither table has names, they go by position, with or without the
// target's column.
std::vector<std::optional<double>> PredictRows(const TableReader& fitted,
                                               std::span<const size_t> fitted_columns,
                                               const Formula& formula, const LinearModel& model,
                                               const RegressOptions& options,
                                               const Context& context) {
  TableReader table(options.predict, options.table, context);
  const bool by_position = fitted.summary().header == false && table.summary().header == false;
  const bool lacks_target = by_position && table.names().size() + 1 == fitted.names().size();
  std::vector<size_t> columns;
  for (const size_t column : fitted_columns.first(formula.inputs)) {
    const size_t named = column - (lacks_target && column > fitted_columns.back() ? 1 : 0);
    columns.push_back(RequireColumn(table, options.predict, fitted.names()[named]));
  }
  std::vector<std::optional<double>> predictions;
  std::vector<double> row(columns.size());
  table.ForEachRow([&] {
    if (!table.ReadNumbers(columns, row)) return;
    predictions.resize(table.row_number());
    predictions.back() = formula.Predict(model.coefficients, row);
  });
  predictions.resize(table.row_number());
  if (const auto missing = std::count(predictions.begin(), predictions.end(), std::nullopt)) {
    context.Notice(fmt::format("rows of {} with no prediction, for lack of a number: {}",
                               options.predict, missing));
  }
  return predictions;
}

RegressResult SummariseModel(const LinearModel& model, const RegressionSettings& settings,
                             bool intercept) {
  const std::string_view automatic = model.double_double ? "double-double" : "qr";
  RegressResult result{
      .coefficients = model.coefficients,
      .rank = static_cast<int64_t>(model.rank),
      .rows = model.rows,
      .solver = std::string(settings.solver == RegressionSolver::kAuto ? automatic
                                                                       : NameOf(settings.solver)),
      .norm = fmt::format("{}", settings.norm),
      .residual_norm = model.residual_norm,
      .r_squared = 1 - model.unexplained,
      .condition_number = model.condition_number};
  if (settings.norm == 2 && settings.ridge == 0 && result.rows > result.rank) {
    result.inference = Infer(model, intercept);
  }
  return result;
}

}  // namespace

RegressResult Regress(const std::string& path, const RegressOptions& options,
                      const Context& context) {
  CheckOptions(options);
  CheckPlotPath(options.plot);
  const RegressionSettings settings = SettingsOf(options);
  TableReader table(path, options.table, context);
  const std::vector<size_t> columns = ChooseRegressionColumns(table, path, options, context);
  const Formula formula{columns.size() - 1, static_cast<size_t>(options.degree), options.intercept};
  if (formula.terms() > kMostTerms) {
    throw UsageError("the fit has {} terms and the limit is {}; choose some with --column",
                     formula.terms(), kMostTerms);
  }
  std::vector<std::string> names;
  for (const size_t column : columns) names.push_back(table.names()[column]);

  Regression regression(formula, settings, context);
  FitPlot plot(formula, names);
  std::vector<double> row(columns.size());
  int64_t incomplete = 0;
  table.ForEachRow([&] {
    if (!table.ReadNumbers(columns, row)) return void(++incomplete);
    regression.Add(row);
    if (!options.plot.empty()) plot.Add(row);
  });
  if (incomplete > 0)
    context.Notice(fmt::format("rows left out for an empty cell: {}", incomplete));
  if (regression.rows() == 0) {
    throw InputError("{}: no row has a number in each of {}", path, ShortList(names));
  }

  const LinearModel model = regression.Fit();
  RegressResult result = SummariseModel(model, settings, formula.intercept);
  result.target = names.back();
  result.names = TermNames(formula, std::span(names).first(formula.inputs));
  result.skipped_rows = incomplete + table.summary().skipped_rows;
  ReportDependences(model, result, context);
  if (options.explain) ExplainModel(model, result);
  if (!options.predict.empty()) {
    result.predictions = PredictRows(table, columns, formula, model, options, context);
  }
  if (!options.plot.empty()) SaveSvg(plot.Draw(model), options.plot);
  return result;
}

}  // namespace rankfold
