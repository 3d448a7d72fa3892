// Reads the bodies of HTTP writes: a JSON array of objects, or one object. Unknown fields and wrong
// types throw InputError, which names the element from 1. The results are valid (batch.h).
#pragma once

#include <string_view>
#include <vector>

#include "engine/base/kind.h"
#include "storage/formats/batch.h"

namespace rankfold {

// {"user": "a", "item": "x", "value": 4, "time": "2024-05-01T12:00:00Z"}. An id may be an integer,
// and a time a Unix number. Only an event may lack its value.
EntryBatch ParseEntries(std::string_view json, Kind kind);

// {"id": "x", "title": "...", "text": "...", "tags": ["..."], "available": true}
std::vector<Record> ParseRecords(std::string_view json);

}  // namespace rankfold
