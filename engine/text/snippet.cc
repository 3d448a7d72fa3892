#include "engine/text/snippet.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <vector>

namespace rankfold {
namespace {

constexpr size_t kSnippetBytes = 200;
constexpr size_t kLeadBytes = 30;  // shown before the first match

size_t BestStart(std::string_view text, std::span<const std::string> terms, Analyzer& analyzer) {
  std::vector<std::pair<size_t, size_t>> matches;  // offset, term
  analyzer.ForEachTerm(text, [&](std::string_view term, std::string_view word) {
    const auto found = std::ranges::find(terms, term);
    if (found != terms.end())
      matches.emplace_back(word.data() - text.data(), found - terms.begin());
  });
  std::ranges::sort(matches);
  std::vector<size_t> in_window(terms.size());
  size_t distinct = 0;
  size_t most = 0;
  size_t start = 0;
  auto last = matches.begin();
  for (const auto& [offset, term] : matches) {
    for (; last != matches.end() && last->first < offset + kSnippetBytes - 2 * kLeadBytes; ++last) {
      if (in_window[last->second]++ == 0) ++distinct;
    }
    if (distinct > most) std::tie(most, start) = std::pair(distinct, offset);
    if (--in_window[term] == 0) --distinct;
  }
  return start - std::min(start, kLeadBytes);
}

// The nearest cut at or before `at`: after a space if one is near, and else between characters.
size_t CutBefore(std::string_view text, size_t at) {
  if (at == 0 || at >= text.size()) return std::min(at, text.size());
  const size_t space = text.find_last_of(" \t\r\n", at);
  if (space != std::string_view::npos && at - space < kLeadBytes) return space + 1;
  if (at < kLeadBytes) return 0;
  while (at > 0 && (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80) --at;
  return at;
}

}  // namespace

std::string Snippet(std::string_view text, std::span<const std::string> terms, Analyzer& analyzer) {
  const size_t begin =
      text.size() <= kSnippetBytes ? 0 : CutBefore(text, BestStart(text, terms, analyzer));
  const size_t end = CutBefore(text, begin + kSnippetBytes);
  std::string passage(text.substr(begin, end - begin));
  std::ranges::replace_if(passage, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&passage);
  return (begin > 0 ? "…" : "") + passage + (end < text.size() ? "…" : "");
}

}  // namespace rankfold
