// Reads items and documents, one record at a time. entries.h says what all readers share.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/context.h"
#include "storage/formats/batch.h"
#include "storage/formats/read_options.h"
#include "storage/formats/summary.h"

namespace rankfold {

using RecordSink = std::function<void(Record&& record)>;

FileSummary ReadItems(const std::string& path, const ReadOptions& options, const Context& context,
                      const RecordSink& sink);

// Reads files and folders, with one summary for each path. An id may come again within a file,
// where the later record counts; one id from two files is an error.
std::vector<FileSummary> ReadDocuments(const std::vector<std::string>& paths,
                                       const ReadOptions& options, const Context& context,
                                       const RecordSink& sink);

// For --sync: a test of whether an id names a file under one of the folders in `paths`, and that
// file is gone. Throws UsageError if no path is a folder.
std::function<bool(std::string_view id)> GoneDocuments(const std::vector<std::string>& paths,
                                                       const ReadOptions& options);

}  // namespace rankfold
