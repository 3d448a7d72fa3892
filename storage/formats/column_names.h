// The names that people give their columns. Case, spaces and punctuation do not count.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rankfold {

enum class Role : uint8_t {
  kUser,
  kItem,
  kRating,
  kCount,
  kTime,
  kEventType,
  kItemId,  // in a catalogue
  kDocumentId,
  kQueryId,
  kRelevance,
  kTitle,
  kText,
  kTags,
  kAvailable,
  kRow,  // of a matrix given as triples
  kColumn,
  kValue,
  kRowName,  // of a matrix given whole
};

// How well `name` fits `role`, where lower is better; nothing if it does not.
std::optional<int> RankName(std::string_view name, Role role);
// Whether the name is listed for any role.
bool IsKnownName(std::string_view name);
bool SameName(std::string_view first, std::string_view second);

}  // namespace rankfold
