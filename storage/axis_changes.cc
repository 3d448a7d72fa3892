#include "storage/axis_changes.h"

#include <algorithm>
#include <limits>

#include "engine/base/error.h"
#include "storage/bytes.h"

namespace rankfold {
namespace {

// The first eight bytes, as a number that sorts as they do.
uint64_t LeadOf(std::string_view id) {
  uint64_t lead = 0;
  id.copy(reinterpret_cast<char*>(&lead), sizeof(lead));
  return __builtin_bswap64(lead);
}

}  // namespace

void EraseId(Commit& commit, Axis axis, Number number, std::string_view id) {
  commit.Delete(Key(Ids(axis), id));
  commit.Delete(Key(StoredLabels(axis), number));
  commit.Delete(Key(Texts(axis), number));
  if (axis == Axis::kRows) commit.Delete(Key(Area::kEntries, number));
  commit.Touch(axis, number);
}

AxisChanges::AxisChanges(const StoreView& view, Commit& commit, Axis axis)
    : view_(view),
      commit_(commit),
      axis_(axis),
      first_new_(view.state().next_number[Side(axis)]),
      next_(first_new_),
      texts_(commit.folder()) {}

// One look-up in the store costs as much as scanning some eight ids. So once the look-ups have cost
// as much as a scan of all would, that takes their place.
std::optional<Number> AxisChanges::FindStored(std::string_view id) {
  if (first_new_ == 0) return std::nullopt;
  if (stored_numbers_.empty() && numbers_.size() == 256 + first_new_ / 8) {
    view_.snapshot().Scan(Ids(axis_), [&](std::string_view key, std::string_view value) {
      stored_ids_.Intern(key.substr(1));
      stored_numbers_.push_back(ByteReader(value).TakeNumber<Number>());
    });
  }
  if (stored_numbers_.empty()) return view_.Find(axis_, id);
  const uint32_t index = stored_ids_.Intern(id);
  return index < stored_numbers_.size() ? std::optional(stored_numbers_[index]) : std::nullopt;
}

void AxisChanges::NumberNewIds() {
  while (numbers_.size() < ids_.size()) {
    const std::optional<Number> stored = FindStored(ids_[numbers_.size()]);
    if (!stored && next_ == std::numeric_limits<Number>::max()) {
      throw InputError("the index has used up its {} numbers: export it, and ingest it anew",
                       next_);
    }
    numbers_.push_back(stored ? *stored : next_++);
  }
}

Number AxisChanges::NumberFor(std::string_view id) {
  const uint32_t index = ids_.Intern(id);
  NumberNewIds();
  return numbers_[index];
}

void AxisChanges::NumbersFor(const Strings& ids, std::vector<Number>& numbers) {
  ids_.InternAll(ids, numbers);
  NumberNewIds();
  if (first_new_ == 0) return;  // each index is its number
  for (Number& number : numbers) number = numbers_[number];
}

NumberSet AxisChanges::Mentioned() const {
  NumberSet mentioned;
  for (const Number number : numbers_) mentioned.Insert(number);
  return mentioned;
}

void AxisChanges::Rewind(size_t mark) {
  for (; numbers_.size() > mark; numbers_.pop_back()) next_ -= IsNew(numbers_.back()) ? 1 : 0;
  ids_.Truncate(mark);
}

void AxisChanges::Update(const Record& record, bool afresh) {
  const Number number = NumberFor(record.id);
  const size_t drafted = drafts_.size();
  Draft& draft = drafts_.try_emplace(drafts_.end(), number)->second;
  if (drafts_.size() == drafted) {
    ++counts_.repeats;
  } else if (afresh || IsNew(number)) {
    draft.text.emplace(0, 0);
  } else {
    draft.label = view_.ReadStoredLabel(axis_, number).value_or(StoredLabel());
  }
  draft.label.id = record.id;
  draft.label.catalogued = true;
  if (record.title) draft.label.title = *record.title;
  if (record.tags) draft.label.tags = *record.tags;
  if (record.available) draft.label.available = *record.available;
  if (record.text) {
    draft.text.emplace(texts_.size(), record.text->size());
    texts_.Append(*record.text);
  }
}

void AxisChanges::Reset(Number number, std::string_view id, std::string title) {
  Draft& draft = drafts_.try_emplace(drafts_.end(), number)->second;
  draft.label.id = id;
  draft.label.title = std::move(title);
  draft.text.emplace(0, 0);
}

RecordCounts AxisChanges::WriteRecords(bool visit_all, const TextVisitor& visit) {
  std::string text;
  for (auto next = drafts_.begin(); next != drafts_.end();) {
    const auto current = next++;
    const auto& [number, draft] = *current;
    const std::optional<StoredLabel> old =
        IsNew(number) ? std::nullopt : view_.ReadStoredLabel(axis_, number);
    const std::string old_text = old ? view_.ReadText(axis_, number) : "";
    text = draft.text ? "" : old_text;
    if (draft.text) texts_.Read(draft.text->first, draft.text->second, text);

    if (text != old_text) commit_.Put(Key(Texts(axis_), number), text);
    if (visit && (visit_all || !old || text != old_text || draft.label.title != old->title)) {
      visit(number, draft.label.title, text);
    }
    if (old && text == old_text && Encode(draft.label) == Encode(*old)) {
      ++counts_.unchanged;
      drafts_.erase(current);
    } else if (old && old->catalogued && draft.label.catalogued) {
      ++counts_.replaced;
    }
  }
  return counts_;
}

void AxisChanges::WriteLabels() {
  const auto put = [&](Number number, const StoredLabel& label) {
    commit_.Put(Key(StoredLabels(axis_), number), Encode(label));
    commit_.Touch(axis_, number);
  };
  auto draft = drafts_.begin();
  for (; draft != drafts_.end() && !IsNew(draft->first); ++draft) {
    put(draft->first, draft->second.label);
  }
  std::vector<std::pair<uint64_t, uint32_t>> new_ids;  // the lead of each, and its index
  StoredLabel bare;
  for (size_t i = 0; i < ids_.size(); ++i) {
    if (!IsNew(numbers_[i])) continue;
    new_ids.emplace_back(LeadOf(ids_[i]), i);
    bare.id = ids_[i];
    const bool drafted = draft != drafts_.end() && draft->first == numbers_[i];
    put(numbers_[i], drafted ? (draft++)->second.label : bare);
  }
  std::sort(new_ids.begin(), new_ids.end(), [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : ids_[a.second] < ids_[b.second];
  });
  for (const auto& [lead, index] : new_ids) {
    std::string value;
    AppendNumber(value, numbers_[index]);
    commit_.Put(Key(Ids(axis_), ids_[index]), value);
  }
  commit_.state().next_number[Side(axis_)] = next_;
}

}  // namespace rankfold
