// Reads tables with one entry a row: ratings, events, pairs, and a matrix given as triples.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/formats/entry_writer.h"
#include "storage/formats/read_options.h"
#include "storage/formats/table.h"

namespace rankfold {

// The column names that the flags give.
std::vector<std::string> NamesInFlags(const ReadOptions& options);

// Without a kind, reads only users and items.
void ReadInteractions(Source& source, Table& table, std::optional<Kind> kind,
                      const ReadOptions& options, EntryWriter& writer);

// The Netflix Prize's blocks: a line "FILM:", then lines "USER[,RATING][,DATE]".
bool StartsLikeNetflix(std::string_view text);
void ReadNetflix(Source& source, std::optional<Kind> kind, EntryWriter& writer);

}  // namespace rankfold
