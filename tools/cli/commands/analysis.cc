// regress, project and cluster.
#include <fmt/format.h>

#include <cmath>

#include "api/cluster.h"
#include "api/project.h"
#include "api/regress.h"
#include "storage/index_directory.h"
#include "tools/cli/cell_text.h"
#include "tools/cli/command.h"

namespace rankfold {
namespace {

template <class Options>
struct WithSummary {
  Options verb;
  bool summary = false;

  static void Fields(auto& self, auto&& visit) {
    Options::Fields(self.verb, visit);
    visit(self.summary, {.name = "summary", .help = "print the summary in place of the points"});
  }
};

TableCell FigureCell(double number, int digits = 8) {
  return {std::isnan(number) ? "undefined" : fmt::format("{:.{}g}", number, digits), true};
}

void PrintCoefficients(const RegressResult& fit, Output& output) {
  TextTable table({"term", "coefficient", "std. error", "t", "p"});
  for (size_t j = 0; j < fit.names.size(); ++j) {
    std::vector<TableCell> cells = {{fit.names[j]}, FigureCell(fit.coefficients[j])};
    if (fit.inference) {
      cells.push_back(FigureCell(fit.inference->standard_errors[j], 6));
      cells.push_back(FigureCell(fit.inference->t_values[j], 4));
      cells.push_back(FigureCell(fit.inference->p_values[j], 3));
    }
    table.Add(std::move(cells));
  }
  table.MoveTo(output.Text());
}

void PrintGoodnessOfFit(const RegressResult& fit, Output& output) {
  const auto text = [](double number) { return FigureCell(number, 6).text; };
  TextTable table;
  const auto add = [&](std::string name, std::string value) {
    table.Add({{std::move(name)}, {std::move(value)}});
  };
  add("rows", std::to_string(fit.rows));
  add("rank", fmt::format("{} of {}", fit.rank, fit.names.size()));
  add(fit.norm == "inf" ? "largest residual" : fmt::format("residual {}-norm", fit.norm),
      text(fit.residual_norm));
  add("R squared", text(fit.r_squared));
  if (const auto& tests = fit.inference) {
    add("adjusted R squared", text(tests->adjusted_r_squared));
    add("residual std. error",
        fmt::format("{} on {} degrees of freedom", text(tests->residual_standard_error),
                    tests->degrees_of_freedom));
    add("F statistic",
        fmt::format("{}, p = {}", text(tests->f_statistic), FigureCell(tests->f_p_value, 3).text));
  }
  add("condition number", text(fit.condition_number));
  add("solver", fit.solver);
  table.MoveTo(output.Text() += '\n');
}

void PrintExplanation(const RegressResult& fit, Output& output) {
  std::vector<std::string> headings = fit.names;
  headings.insert(headings.begin(), "");
  headings.push_back("= " + fit.target);
  TextTable equations(headings);
  TextTable basis;
  for (size_t i = 0; i < fit.names.size(); ++i) {
    std::vector<TableCell> cells = {{fit.names[i]}};
    for (const double value : fit.normal_equations->matrix[i]) cells.push_back(FigureCell(value));
    cells.push_back(FigureCell(fit.normal_equations->right_side[i]));
    equations.Add(cells);
    cells.resize(1);
    for (const std::vector<double>& vector : *fit.null_space)
      cells.push_back(FigureCell(vector[i]));
    basis.Add(std::move(cells));
  }
  equations.MoveTo(output.Text() += "\nThe normal equations of least squares, X'X b = X'y:\n", 2);
  if (fit.null_space->empty()) {
    output.Text() += "\nThe null space is {0}: these equations have one solution.\n";
    return;
  }
  basis.MoveTo(output.Text() +=
               "\nA basis of the null space; add any mix of its columns to b for the same fit:\n",
               2);
}

struct TermRow {
  std::string term;
  double coefficient = 0;
  std::optional<double> standard_error;
  std::optional<double> t_value;
  std::optional<double> p_value;

  static void Fields(auto& self, auto&& visit) {
    visit(self.term, {.name = "term"});
    visit(self.coefficient, {.name = "coefficient"});
    visit(self.standard_error, {.name = "standard_error"});
    visit(self.t_value, {.name = "t_value"});
    visit(self.p_value, {.name = "p_value"});
  }
};

struct PredictionRow {
  size_t row = 0;
  std::optional<double> prediction;

  static void Fields(auto& self, auto&& visit) {
    visit(self.row, {.name = "row"});
    visit(self.prediction, {.name = "prediction"});
  }
};

void PrintTermRows(const RegressResult& fit, Output& output) {
  for (size_t j = 0; j < fit.names.size(); ++j) {
    TermRow row{fit.names[j], fit.coefficients[j]};
    if (fit.inference && fit.inference->standard_errors[j] > 0) {
      row.standard_error = fit.inference->standard_errors[j];
      row.t_value = fit.inference->t_values[j];
      row.p_value = fit.inference->p_values[j];
    }
    output.PrintRow(row);
  }
}

// CSV holds one table: the predictions if there are any, else the terms.
void RunRegress(RegressOptions& options, Call& call) {
  Output& output = call.output;
  if (options.explain && output.format() == OutputFormat::kCsv) {
    throw UsageError("--explain needs --format table or json");
  }
  const RegressResult fit = Regress(call.arguments[0], options, call.context);
  if (output.format() == OutputFormat::kJson) return output.PrintJson(fit);
  if (output.format() == OutputFormat::kTable) {
    PrintCoefficients(fit, output);
    PrintGoodnessOfFit(fit, output);
    if (options.explain) PrintExplanation(fit, output);
    if (fit.predictions) output.Text() += '\n';
  } else if (!fit.predictions) {
    PrintTermRows(fit, output);
  }
  for (size_t i = 0; fit.predictions && i < fit.predictions->size(); ++i) {
    output.PrintRow(PredictionRow{i + 1, (*fit.predictions)[i]});
  }
}

// A table has the points and then the summary; the other formats have one or the other. Returns
// whether the summary is due.
template <class Point>
bool PrintPoints(const std::vector<Point>& points, bool summary_only, Call& call) {
  if (summary_only) return true;
  Output& output = call.output;
  output.PrintRows(points, call.context);
  if (output.format() != OutputFormat::kTable) return false;
  output.Text() += '\n';
  return true;
}

void PrintAxes(const ProjectionSummary& summary, Output& output) {
  TextTable table({"axis", "singular value", "variance", "share"});
  for (size_t axis = 0; axis < summary.singular_values.size(); ++axis) {
    std::vector<std::string> loadings;
    for (const Loading& one : summary.loadings[axis]) {
      loadings.push_back(fmt::format("{:+.3f}  {}", one.loading, one.named.Name()));
    }
    table.Add({{std::to_string(axis + 1), true},
               FigureCell(summary.singular_values[axis], 6),
               FigureCell(summary.explained_variance[axis], 6),
               {fmt::format("{:.2f}%", 100 * summary.explained_variance_ratio[axis]), true}},
              std::move(loadings));
  }
  table.MoveTo(output.Text());
  if (!summary.centroid) return;
  constexpr size_t kShown = 8;
  std::vector<std::string> entries;
  for (size_t j = 0; j < std::min(kShown, summary.centroid->size()); ++j) {
    entries.push_back(
        fmt::format("{} = {:.6g}", (*summary.centroid_ids)[j], (*summary.centroid)[j]));
  }
  if (summary.centroid->size() > kShown)
    entries.emplace_back("... (--summary --format json has all)");
  output.Text() +=
      "\n" + PrintableText(fmt::format("centroid: {}", fmt::join(entries, ", "))) + "\n";
}

std::shared_ptr<const StoreView> ViewStoredData(const Call& call) {
  return IndexDirectory::Open(call.arguments[0], {.read_only = true})->View();
}

void RunProject(WithSummary<ProjectOptions>& options, Call& call) {
  const ProjectResult result = Project(*ViewStoredData(call), options.verb, call.context);
  if (!PrintPoints(result.points, options.summary, call)) return;
  if (call.output.format() != OutputFormat::kTable) return call.output.Print(result.summary);
  PrintAxes(result.summary, call.output);
}

void RunCluster(WithSummary<ClusterOptions>& options, Call& call) {
  Output& output = call.output;
  const ClusterResult result = Cluster(*ViewStoredData(call), options.verb, call.context);
  if (!PrintPoints(result.points, options.summary, call)) return;
  if (output.format() == OutputFormat::kCsv) output.Text() += "cluster,size,leading\n";
  TextTable table({"cluster", "size", "leading"});
  for (const ClusterSummary& cluster : result.clusters) {
    if (output.format() == OutputFormat::kJson) {
      output.PrintJson(cluster);
    } else if (output.format() == OutputFormat::kCsv) {
      output.Text() += fmt::format("{},{},", cluster.cluster, cluster.size);
      output.AppendCsv(JoinNames(cluster.leading));
      output.Text() += '\n';
    } else {
      table.Add({{std::to_string(cluster.cluster), true},
                 {std::to_string(cluster.size), true},
                 {JoinNames(cluster.leading)}});
    }
  }
  table.MoveTo(output.Text());
}

}  // namespace

CommandGroup AnalysisCommands() {
  return {
      "Analyse",
      {Command({.name = "project",
                .arguments = "INDEX",
                .summary = "find coordinates in the best-fit subspace, or principal components",
                .details = "Works on the stored data as --method svd weights it, and needs no "
                           "model. The summary has each axis's share of the variance, and the "
                           "items or terms that load most on it.",
                .examples = "project films --center --plot films.svg\n"
                            "project papers --dimensions 10 --summary"},
               RunProject),
       Command({.name = "cluster",
                .arguments = "INDEX",
                .summary = "group items, documents or rows",
                .details = "Projects the stored data on its leading singular vectors and runs "
                           "k-means++ there; needs no model. The summary has each cluster's size "
                           "and its leading terms or titles.",
                .examples = "cluster papers --clusters 8 --summary\n"
                            "cluster films --clusters 20 --of users --format csv"},
               RunCluster),
       Command({.name = "regress",
                .arguments = "FILE",
                .summary = "fit one column of a table to the others",
                .details = "Fits by least squares, streaming the file, or in another norm. "
                           "Dependent columns get the minimum-norm solution. Rows with an empty "
                           "cell are left out, as are columns of text.",
                .examples = "regress houses.csv --target price --predict offers.csv\n"
                            "regress trial.csv --target yield --column dose --degree 2 --plot "
                            "fit.svg\n"
                            "regress trial.csv --target yield --norm 1"},
               RunRegress)}};
}

}  // namespace rankfold
