#include "engine/model/model.h"

#include "engine/model/array_table.h"

namespace rankfold {

void ModelSummary::Describe(const Svd& svd) {
  rank = static_cast<int64_t>(svd.singular_values.size());
  solver = svd.solver;
  singular_values = svd.singular_values;
  worst_residual = svd.worst_residual;
  spectral_error = svd.spectral_error;
  frobenius_error = svd.frobenius_error;
}

ArrayTable Model::ToTable() const { return TableOf(*this); }

Model Model::FromTable(const ArrayTable& table) { return OutOfTable<Model>(table); }

}  // namespace rankfold
