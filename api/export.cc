#include "api/export.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <tuple>

#include "api/iso_time.h"
#include "api/json.h"
#include "storage/layout.h"
#include "storage/transaction.h"

namespace rankfold {
namespace {

class DataExporter {
 public:
  DataExporter(const StoreView& view, TextSink sink, const Context& context)
      : view_(view), sink_(std::move(sink)), context_(context) {}

  // Returns the number of lines.
  int64_t Run() {
    const std::vector<Named> rows = InExportOrder(Axis::kRows);
    const bool is_text = view_.kind() == Kind::kText;
    if (!is_text) WriteIds(rows);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (i % 256 == 0) context_.Progress("exporting", static_cast<double>(i) / rows.size());
      is_text ? WriteRecord("{", Axis::kRows, rows[i]) : WriteEntries(rows[i]);
    }
    sink_(buffer_);
    return lines_;
  }

 private:
  struct Named {
    Number number;
    StoredLabel label;
  };

  std::vector<Named> InExportOrder(Axis axis) const {
    std::vector<Named> all;
    view_.ForEachLabel(axis, [&](Number n, StoredLabel& label) {
      all.push_back({n, std::move(label)});
    });
    // A matrix keeps the order in which it was given, which a vector must follow.
    if (view_.kind() == Kind::kMatrix) return all;
    std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.label.id < b.label.id; });
    return all;
  }

  // The catalogue, and the ids that no entry would bring back.
  void WriteIds(const std::vector<Named>& rows) {
    std::array<NumberSet, 2> used;
    view_.ForEachRow([&](Number row, const std::vector<Entry>& entries) {
      if (view_.kind() == Kind::kMatrix || entries.empty()) return;
      used[0].Insert(row);
      for (const Entry& entry : entries) used[1].Insert(entry.column);
    });
    for (const Named& row : rows) {
      if (!used[0].Contains(row.number)) WriteId("row", row.label.id);
    }
    column_ranks_.resize(view_.state().next_number[Side(Axis::kColumns)]);
    for (const Named& column : InExportOrder(Axis::kColumns)) {
      column_ranks_[column.number] = static_cast<uint32_t>(quoted_columns_.size());
      quoted_columns_.Add(ToJson(column.label.id));
      if (column.label.catalogued) {
        WriteRecord(R"({"record":"item",)", Axis::kColumns, column);
      } else if (!used[1].Contains(column.number)) {
        WriteId("column", column.label.id);
      }
    }
  }

  void WriteId(std::string_view record, std::string_view id) {
    buffer_ += fmt::format(R"({{"record":"{}","id":{})", record, ToJson(id));
    EndLine();
  }

  void WriteRecord(std::string_view start, Axis axis, const Named& named) {
    const StoredLabel& label = named.label;
    AppendJson(buffer_.append(start).append(R"("id":)"), label.id);
    AppendJson(buffer_.append(R"(,"title":)"), label.title);
    const std::string text = view_.ReadText(axis, named.number);
    if (axis == Axis::kRows || !text.empty()) AppendJson(buffer_.append(R"(,"text":)"), text);
    AppendJson(buffer_.append(R"(,"tags":)"), label.tags);
    AppendJson(buffer_.append(R"(,"available":)"), label.available);
    if (axis == Axis::kRows && view_.language() != kDefaultLanguage) {
      AppendJson(buffer_.append(R"(,"index_language":)"), view_.language());
    }
    EndLine();
  }

  void WriteEntries(const Named& row) {
    std::vector<Entry> entries = view_.ReadStoredRow(row.number);
    for (Entry& entry : entries) entry.column = column_ranks_.at(entry.column);
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
      return std::tie(a.column, a.time) < std::tie(b.column, b.time);
    });
    const std::string start = fmt::format(R"({{"{}":{},"{}":)", Noun(view_.kind(), Axis::kRows),
                                          ToJson(row.label.id), Noun(view_.kind(), Axis::kColumns));
    for (const Entry& entry : entries) {
      buffer_.append(start).append(quoted_columns_[entry.column]).append(R"(,"value":)");
      AppendJson(buffer_, entry.value);
      if (entry.time != kNoTime) {
        AppendIsoTime(buffer_.append(R"(,"time":")"), entry.time);
        buffer_ += '"';
      }
      EndLine();
    }
  }

  void EndLine() {
    buffer_ += "}\n";
    ++lines_;
    if (buffer_.size() < 1 << 20) return;
    sink_(buffer_);
    buffer_.clear();
  }

  const StoreView& view_;
  TextSink sink_;
  const Context& context_;
  std::vector<uint32_t> column_ranks_;  // by number, the place in the export's order
  Strings quoted_columns_;
  std::string buffer_;
  int64_t lines_ = 0;
};

}  // namespace

int64_t StreamData(Index& index, const TextSink& sink, const Context& context) {
  return DataExporter(*index.directory().View(), sink, context).Run();
}

ExportDataResult ExportData(Index& index, const std::string& output, const Context& context) {
  std::error_code ignored;
  if (std::filesystem::is_other(output, ignored)) {
    // A pipe or a device cannot be replaced by a finished file.
    std::ofstream stream(output);
    const auto write = [&](std::string_view bytes) {
      if (!(stream << bytes << std::flush)) ThrowFileError("write", output);
    };
    return {output, StreamData(index, write, context)};
  }
  index.directory().RequireOutside(output, "export");
  NewFile file(AbsolutePath(output));
  const auto append = [&](std::string_view bytes) { file.Append(bytes); };
  const int64_t lines = StreamData(index, append, context);
  file.Keep();
  return {output, lines};
}

}  // namespace rankfold
