#include "api/subject.h"

#include "engine/base/fields.h"

namespace rankfold {

Axis AxisOf(Kind kind, std::optional<Subject> subject) {
  using enum Subject;
  if (!subject) return HasUsers(kind) ? Axis::kColumns : Axis::kRows;
  const bool of_users = subject == kUsers || subject == kItems;
  const bool of_text = subject == kDocs || subject == kTerms;
  if ((of_users && !HasUsers(kind)) || (of_text && kind != Kind::kText)) {
    throw UsageError("an index of kind {} has {}s and {}s, not {}", NameOf(kind),
                     Noun(kind, Axis::kRows), Noun(kind, Axis::kColumns), NameOf(*subject));
  }
  return subject == kUsers || subject == kDocs || subject == kRows ? Axis::kRows : Axis::kColumns;
}

}  // namespace rankfold
