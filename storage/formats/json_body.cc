#include "storage/formats/json_body.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "storage/formats/json_objects.h"
#include "storage/formats/numbers.h"
#include "storage/formats/problems.h"
#include "storage/formats/times.h"

namespace rankfold {
namespace {

// The members under `keys`, in their order; those not given are null.
template <size_t N>
std::array<JsonMember, N> SortMembers(std::span<const JsonMember> members,
                                      const std::array<std::string_view, N>& keys) {
  std::array<JsonMember, N> sorted;
  for (const JsonMember& member : members) {
    const size_t at = std::find(keys.begin(), keys.end(), member.key) - keys.begin();
    if (at == N) {
      throw InputError("the field {} is not one of {}", Excerpt(member.key), fmt::join(keys, ", "));
    }
    if (!sorted[at].key.empty()) throw InputError("the field {} is given twice", member.key);
    sorted[at] = member;
  }
  return sorted;
}

bool IsGiven(const JsonMember& member, std::initializer_list<JsonType> types,
             std::string_view wanted) {
  if (member.type == JsonType::kNull) return false;
  if (std::find(types.begin(), types.end(), member.type) != types.end()) return true;
  throw InputError("the field {} must be {}", member.key, wanted);
}

std::string_view RequireId(const JsonMember& member, std::string_view noun) {
  IsGiven(member, {JsonType::kString, JsonType::kInteger}, "a string");
  CheckIdLength(member.text, noun);
  return member.text;
}

}  // namespace

EntryBatch ParseEntries(std::string_view json, Kind kind) {
  EntryBatch batch;
  const TimeParser times;
  JsonParser().ForEachObject(json, [&](std::span<const JsonMember> members) {
    const auto [user, item, value, time] =
        SortMembers<4>(members, {"user", "item", "value", "time"});
    batch.rows.Add(RequireId(user, "user"));
    batch.columns.Add(RequireId(item, "item"));
    const bool counted = IsGiven(value, {JsonType::kInteger, JsonType::kReal}, "a number");
    batch.values.push_back(counted || kind != Kind::kEvents ? RequireNumber(value.text, "value")
                                                            : 1);
    if (IsGiven(time, {JsonType::kString, JsonType::kInteger, JsonType::kReal}, "a time")) {
      batch.times.resize(batch.size(), kNoTime);
      try {
        batch.times.back() = times.Parse(time.text);
      } catch (const InputError&) {
        throw InputError("the time {} is neither an ISO 8601 date nor Unix seconds",
                         Excerpt(time.text));
      }
    }
  });
  if (!batch.times.empty()) batch.times.resize(batch.size(), kNoTime);
  return batch;
}

std::vector<Record> ParseRecords(std::string_view json) {
  std::vector<Record> records;
  JsonParser().ForEachObject(json, [&](std::span<const JsonMember> members) {
    const auto [id, title, text, tags, available] =
        SortMembers<5>(members, {"id", "title", "text", "tags", "available"});
    Record& record = records.emplace_back();
    record.id = RequireId(id, "id");
    if (IsGiven(title, {JsonType::kString}, "a string")) record.title = title.text;
    if (IsGiven(text, {JsonType::kString}, "a string")) record.text = text.text;
    if (IsGiven(tags, {JsonType::kStrings}, "an array of strings")) {
      record.tags = ListElements(tags.text);
    }
    if (IsGiven(available, {JsonType::kBool}, "true or false")) {
      record.available = available.text == "true";
    }
    Validate(record);
  });
  return records;
}

}  // namespace rankfold
