#include "storage/formats/plain_rows.h"

#include <algorithm>

#include "storage/formats/source.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/formats/plain_rows.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankfold::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Reads, and may write, up to 64 places too far.
void FindMarks(std::string_view text, char delimiter, uint16_t* marks) {
  const hn::CappedTag<uint8_t, 64> tag;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t first = 0; first < text.size(); first += 64) {
    uint64_t found = 0;
    for (size_t i = 0; i < 64; i += hn::Lanes(tag)) {
      const auto some = hn::LoadU(tag, bytes + first + i);
      const auto hits = hn::Or(hn::Eq(some, hn::Set(tag, static_cast<uint8_t>(delimiter))),
                               hn::Lt(some, hn::Set(tag, uint8_t{'"' + 1})));
      uint64_t bits = 0;
      hn::StoreMaskBits(tag, hits, reinterpret_cast<uint8_t*>(&bits));
      found |= bits << i;
    }
    // Whole groups are written, so that the number of marks seldom decides a branch.
    uint16_t* const end = marks + hwy::PopCount(found);
    for (; marks < end; marks += 6) {
#pragma GCC unroll 6
      for (int i = 0; i < 6; ++i, found &= found - 1) {
        marks[i] = first + hwy::Num0BitsBelowLS1Bit_Nonzero64(found | uint64_t{1} << 63);
      }
    }
    marks = end;
  }
}

}  // namespace rankfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankfold {

HWY_EXPORT(FindMarks);

bool PlainRows::Seek(std::string_view window) {
  constexpr size_t kMarkedBytes = 32 << 10;
  if (!usable_ || window.empty()) return false;
  if (marked_end_ == nullptr || window.data() >= marked_end_) {
    std::string_view lines = window.substr(0, kMarkedBytes);
    const size_t last = lines.rfind('\n');
    if (last != std::string_view::npos) lines = lines.substr(0, last + 1);
    base_ = lines.data();
    marked_end_ = base_ + lines.size();
    mark_ = nullptr;
    if (last == std::string_view::npos) return false;
    marks_.resize(std::max(marks_.size(), lines.size() + 2 * Source::kPadding));
    HWY_DYNAMIC_DISPATCH(FindMarks)(lines, delimiter_, marks_.data());
    mark_ = marks_.data();
  }
  if (mark_ == nullptr) return false;
  while (base_ + *mark_ < window.data()) ++mark_;
  expected_ = window.data();
  return true;
}

}  // namespace rankfold
#endif
