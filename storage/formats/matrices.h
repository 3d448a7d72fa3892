// The readers of each format of matrix.
#pragma once

#include <string_view>

#include "storage/formats/entry_writer.h"
#include "storage/formats/source.h"
#include "storage/formats/table.h"

namespace rankfold {

// Tells the format from the content.
void ReadMatrix(Source& source, const ReadOptions& options, EntryWriter& writer);

bool StartsLikeMatrixMarket(std::string_view text);
void ReadMatrixMarket(Source& source, EntryWriter& writer);

bool StartsLikeSvmlight(std::string_view text);
void ReadSvmlight(Source& source, EntryWriter& writer);

bool StartsLikeNpy(std::string_view bytes);
void ReadNpy(Source& source, EntryWriter& writer);

// A table with a cell for each entry; `name_flag` is the value of --id-column.
void ReadWholeMatrix(Source& source, Table& table, const std::string& name_flag,
                     EntryWriter& writer);

// Throws FileError past the limit.
void CheckDimension(size_t count, Axis axis);

}  // namespace rankfold
