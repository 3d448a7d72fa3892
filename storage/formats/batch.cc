#include "storage/formats/batch.h"

#include <unicode/utf8.h>

#include <cmath>

#include "storage/formats/json_objects.h"
#include "storage/formats/problems.h"

namespace rankfold {
namespace {

void CheckText(std::string_view text, std::string_view noun, size_t limit) {
  if (text.size() > limit) {
    throw InputError("the {} has {} bytes, past the limit of {}", noun, text.size(), limit);
  }
  if (!IsUtf8(text)) throw InputError("the {} is not valid UTF-8", noun);
}

void CheckId(std::string_view id, std::string_view noun) {
  CheckIdLength(id, noun);
  CheckText(id, noun, kMaxIdBytes);
}

// The whole is UTF-8 and no id starts within a character just if each id is UTF-8.
void CheckIds(const Strings& ids) {
  bool valid = IsUtf8(ids.bytes());
  for (size_t i = 0; i < ids.size(); ++i) {
    CheckIdLength(ids[i], "id");
    valid &= !U8_IS_TRAIL(ids[i][0]);
  }
  if (!valid) throw InputError("the id is not valid UTF-8");
}

}  // namespace

std::string Excerpt(std::string_view text) {
  constexpr size_t kShown = 60;
  std::string shown = "'";
  for (size_t i = 0; i < text.size(); ++i) {
    if (i >= kShown && (!U8_IS_TRAIL(text[i]) || i > kShown + U8_MAX_LENGTH)) return shown + "...'";
    const auto byte = static_cast<unsigned char>(text[i]);
    shown += byte < ' ' || byte == 0x7f || byte == 0xff ? ' ' : text[i];
  }
  return shown + "'";
}

void RefuseId(std::string_view id, std::string_view noun) {
  if (id.empty()) throw InputError("the {} is empty or missing", noun);
  throw InputError("the {} has {} bytes, past the limit of {}", noun, id.size(), kMaxIdBytes);
}

void Validate(const Record& record) {
  CheckId(record.id, "id");
  if (record.title) CheckText(*record.title, "title", kMaxTitleBytes);
  if (record.text) CheckText(*record.text, "text", kMaxTextBytes);
  if (!record.tags) return;
  if (record.tags->size() > kMaxTags) {
    throw InputError("there are {} tags, past the limit of {}", record.tags->size(), kMaxTags);
  }
  for (const std::string& tag : *record.tags) CheckId(tag, "tag");
}

void RefuseUnequalColumns() {
  throw InputError("the users, items, values and times are not equally many");
}

void Validate(const EntryBatch& batch) {
  if (batch.rows.size() != batch.size() || batch.columns.size() != batch.size() ||
      (!batch.times.empty() && batch.times.size() != batch.size())) {
    RefuseUnequalColumns();
  }
  for (const Strings* ids :
       {&batch.rows, &batch.columns, &batch.declared_rows, &batch.declared_columns}) {
    CheckIds(*ids);
  }
  for (const double value : batch.values) {
    if (!std::isfinite(value)) throw InputError("the value {} is not a finite number", value);
  }
  for (const Record& item : batch.items) Validate(item);
}

}  // namespace rankfold
