// Reads ratings, events and matrices as a stream of batches, in bounded memory.
//
// In every reader of this folder, a path may be "-" or hold gzip or zstd data; bad data throws
// InputError; progress and cancelling go through the context; what a callback gets is valid
// (batch.h) and in file order; and callbacks run on the calling thread.
#pragma once

#include <functional>
#include <string>

#include "engine/base/context.h"
#include "engine/base/kind.h"
#include "storage/formats/batch.h"
#include "storage/formats/read_options.h"
#include "storage/formats/summary.h"

namespace rankfold {

// The batch lives only for the call.
using EntrySink = std::function<void(const EntryBatch& batch)>;

// `kind` is ratings, events or matrix. A matrix declares each of its rows and columns, in order, no
// later than in the batch that first uses it, and its repeated coordinates are to be added up.
FileSummary ReadEntries(const std::string& path, Kind kind, const ReadOptions& options,
                        const Context& context, const EntrySink& sink);

// The users and items of a file such as ReadEntries takes, which need not have values.
FileSummary ReadPairs(const std::string& path, const ReadOptions& options, const Context& context,
                      const EntrySink& sink);

}  // namespace rankfold
