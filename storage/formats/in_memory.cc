#include "storage/formats/in_memory.h"

#include <xxhash.h>

#include <algorithm>
#include <span>

#include "storage/formats/times.h"

namespace rankfold {
namespace {

ContentHash HashOf(const EntryBatch& batch) {
  std::vector<XXH128_hash_t> parts;
  const auto add = [&](const auto& values) {
    parts.push_back(XXH3_128bits(values.data(), std::span(values).size_bytes()));
  };
  for (const Strings* ids : {&batch.rows, &batch.columns}) {
    add(ids->bytes());
    add(ids->ends());
  }
  add(batch.values);
  add(batch.times);
  add(std::vector(parts));
  return {parts.back().low64, parts.back().high64};
}

}  // namespace

FileSummary ReadBatch(const std::string& name, const EntryBatch& entries, const Context& context,
                      const EntrySink& sink) {
  constexpr size_t kSlice = 8192;
  EntryBatch slice{.declared_rows = entries.declared_rows,
                   .declared_columns = entries.declared_columns};
  Validate(entries);
  sink(slice);
  for (size_t first = 0; first < entries.size(); first += kSlice) {
    context.CheckCancelled();
    slice = {};
    for (size_t i = first; i < std::min(entries.size(), first + kSlice); ++i) {
      slice.rows.Add(entries.rows[i]);
      slice.columns.Add(entries.columns[i]);
      slice.values.push_back(entries.values[i]);
      if (!entries.times.empty()) slice.times.push_back(entries.times[i]);
    }
    sink(slice);
  }
  return {.path = name,
          .format = "memory",
          .rows = static_cast<int64_t>(entries.size()),
          .content_hash = HashOf(entries)};
}

std::vector<Time> ParseTimes(const Strings& cells, const std::string& format) {
  constexpr size_t kSample = 500;
  TimeParser parser(format);
  std::vector<std::string_view> sample;
  for (size_t i = 0; i < cells.size() && sample.size() < kSample; ++i) {
    if (!cells[i].empty()) sample.push_back(cells[i]);
  }
  parser.Learn(sample);
  for (size_t i = 0; i < cells.size() && parser.needs_order(); ++i) parser.LearnOrder(cells[i]);
  std::vector<Time> times;
  times.reserve(cells.size());
  try {
    while (times.size() < cells.size()) times.push_back(parser.Parse(cells[times.size()]));
  } catch (const InputError& error) {
    throw InputError("row {}: {}", times.size(), error.what());
  }
  return times;
}

}  // namespace rankfold
