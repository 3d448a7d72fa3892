#include "api/export_factors.h"

#include <fcntl.h>

#include <span>

#include "api/json.h"
#include "api/snapshot.h"
#include "storage/file.h"

namespace rankfold {
namespace {

class FactorFolder {
 public:
  FactorFolder(const Snapshot& snapshot, std::string path, const Context& context)
      : snapshot_(snapshot), path_(std::move(path)), context_(context) {
    MakeFolder(path_);
  }

  void WriteIds(const std::string& name, Axis axis) {
    std::vector<std::string_view> ids;
    for (const Position position : snapshot_.Positions(axis)) {
      ids.push_back(snapshot_.live().names(axis).Id(position));
    }
    Create(name).Write(0, ToJson(ids) + '\n');
  }

  void WriteVector(const std::string& name, std::span<const double> values) {
    Create(name).Write(0, NumpyHeader(fmt::format("{},", values.size())).append(Bytes(values)));
  }

  // Each embedding, times weigh(position, dimension). What has no placement gets zeros.
  void WriteEmbeddings(const std::string& name, Axis axis, size_t width, const auto& weigh) {
    constexpr size_t kBufferBytes = 1 << 20;
    const std::vector<Position> positions = snapshot_.Positions(axis);
    const File file = Create(name);
    std::string buffer = NumpyHeader(fmt::format("{}, {}", positions.size(), width));
    uint64_t written = 0;
    for (const Position position : positions) {
      std::vector<double> row(width);
      if (snapshot_.IsPlaced(axis, position)) {
        const std::span<const float> embedding = snapshot_.live().space(axis).Embedding(position);
        for (size_t d = 0; d < width; ++d) row[d] = embedding[d] * weigh(position, d);
      }
      if (buffer.append(Bytes(row)).size() < kBufferBytes) continue;
      context_.CheckCancelled();
      file.Write(written, buffer);
      written += std::exchange(buffer, {}).size();
    }
    file.Write(written, buffer);
  }

  ExportedFactors result() const { return result_; }

 private:
  static std::string_view Bytes(std::span<const double> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
  }

  // Version 1.0 of the .npy format, padded to 128 bytes.
  static std::string NumpyHeader(const std::string& shape) {
    return std::string("\x93NUMPY\x01\x00\x76\x00", 10) +
           fmt::format("{:<117}\n",
                       "{'descr': '<f8', 'fortran_order': False, 'shape': (" + shape + ")}");
  }

  File Create(const std::string& name) {
    return {result_.files.emplace_back(path_ + "/" + name), O_WRONLY | O_CREAT | O_TRUNC};
  }

  const Snapshot& snapshot_;
  std::string path_;
  const Context& context_;
  ExportedFactors result_;
};

}  // namespace

ExportedFactors ExportFactors(const Snapshot& snapshot, const std::string& output,
                              const Context& context) {
  if (output.empty() || output == "-")
    throw UsageError("give a folder for the factors as --output");
  const Model& model = snapshot.model();
  FactorFolder folder(snapshot, output, context);
  if (model.summary.top_n) {
    for (const auto& [name, axis] :
         {std::pair("users.npy", Axis::kRows), {"items.npy", Axis::kColumns}}) {
      const Space& space = snapshot.live().space(axis);
      folder.WriteEmbeddings(name, axis, space.fitted().Embedding().width,
                             [&](Position position, size_t) { return space.Scale(position); });
    }
  } else {
    const std::vector<double>& values = model.summary.singular_values;
    const auto over_value = [&](Position, size_t d) { return model.spectral.unit / values[d]; };
    folder.WriteEmbeddings("U.npy", Axis::kRows, values.size(), over_value);
    folder.WriteVector("S.npy", values);
    folder.WriteEmbeddings("V.npy", Axis::kColumns, values.size(), over_value);
    std::vector<double> centroid;
    for (const Position column : snapshot.Positions(Axis::kColumns)) {
      centroid.push_back(column < model.spectral.centroid.size() ? model.spectral.centroid[column]
                                                                 : 0);
    }
    folder.WriteVector("centroid.npy", centroid);
  }
  folder.WriteIds("row_ids.json", Axis::kRows);
  folder.WriteIds("column_ids.json", Axis::kColumns);
  return folder.result();
}

}  // namespace rankfold
