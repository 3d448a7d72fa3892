#include "api/export_factors.h"

#include <fcntl.h>

#include "api/factors.h"
#include "api/json.h"
#include "storage/file.h"

namespace rankfold {
namespace {

// Version 1.0 of the .npy format, with the header padded to 128 bytes.
void WriteNumpy(const File& file, const FactorArray& array, const Context& context) {
  constexpr size_t kBufferBytes = 1 << 20;
  const std::string shape =
      fmt::format("({},{})", array.rows, array.width ? std::to_string(*array.width) : "");
  std::string buffer("\x93NUMPY\x01\x00\x76\x00", 10);
  buffer +=
      fmt::format("{:<117}\n", "{'descr': '<f8', 'fortran_order': False, 'shape': " + shape + "}");
  std::vector<double> row(array.width.value_or(1));
  uint64_t written = 0;
  for (size_t i = 0; i < array.rows; ++i) {
    array.read(i, row);
    buffer.append(reinterpret_cast<const char*>(row.data()), row.size() * sizeof(double));
    if (buffer.size() < kBufferBytes) continue;
    context.CheckCancelled();
    file.Write(written, buffer);
    written += buffer.size();
    buffer.clear();
  }
  file.Write(written, buffer);
}

}  // namespace

ExportedFactors ExportFactors(const Index& index, const std::string& output,
                              const Context& context) {
  if (output.empty() || output == "-")
    throw UsageError("give a folder for the factors as --output");
  index.directory().RequireOutside(output, "export");
  const std::shared_ptr<const Snapshot> snapshot = index.snapshot();
  MakeFolder(output);
  ExportedFactors result;
  const auto create = [&](const std::string& name) {
    return File(result.files.emplace_back(output + "/" + name), O_WRONLY | O_CREAT | O_TRUNC);
  };
  const Factors factors = ReadFactors(*snapshot);
  for (const FactorArray& array : factors.arrays)
    WriteNumpy(create(array.name + ".npy"), array, context);
  create("row_ids.json").Write(0, ToJson(factors.row_ids) + '\n');
  create("column_ids.json").Write(0, ToJson(factors.column_ids) + '\n');
  return result;
}

}  // namespace rankfold
