#include "engine/text/title.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "engine/text/analyzer.h"
#include "engine/text/unicode.h"

namespace rankfold {
namespace {

bool IsArticle(std::string_view word) {
  static constexpr std::array<std::string_view, 15> kArticles = {
      " the", " a",   " an", " le",  " la",  " les", " l", " el",
      " los", " las", " il", " der", " die", " das", " de"};
  return std::ranges::find(kArticles, word) != kArticles.end();
}

struct TitleParts {
  std::string article;
  std::string name;
};

TitleParts SplitTitle(std::string_view title) {
  const std::string_view name = title.substr(0, title.find('(', 1));
  const size_t comma = name.rfind(',');
  if (comma != std::string_view::npos && IsArticle(TitleKey(name.substr(comma)))) {
    return {TitleKey(name.substr(comma)), TitleKey(name.substr(0, comma))};
  }
  const std::string key = TitleKey(name);
  const size_t second = key.find(' ', 1);
  if (second != std::string::npos && IsArticle(key.substr(0, second))) {
    return {key.substr(0, second), key.substr(second)};
  }
  return {"", key};
}

std::string FoldTrimmed(std::string_view text) {
  std::string folded = FoldText(text);
  absl::RemoveExtraAsciiWhitespace(&folded);
  return folded;
}

}  // namespace

std::string TitleKey(std::string_view title) {
  const std::string folded = FoldText(title);
  std::string key;
  bool in_word = false;
  for (size_t at = 0; at < folded.size();) {
    const Character character = CharacterAt(folded, at);
    const Glyph glyph = character.glyph;
    const bool alone = glyph == Glyph::kIdeograph || glyph == Glyph::kUnspaced;
    const bool letter = glyph == Glyph::kLetter || glyph == Glyph::kDigit;
    if (alone || (letter && !in_word)) key += ' ';
    if (alone || letter) key.append(folded, at, character.bytes);
    if (glyph != Glyph::kApostrophe) in_word = letter;
    at += character.bytes;
  }
  return key;
}

std::string TitleName(std::string_view title) { return SplitTitle(title).name; }

TitleMatcher::TitleMatcher(std::string_view typed) : folded_(FoldTrimmed(typed)) {
  const TitleParts parts = SplitTitle(typed);
  article_ = parts.article;
  name_ = parts.name;
  const std::string key = TitleKey(typed);
  for (const absl::string_view word : absl::StrSplit(key, ' ', absl::SkipEmpty())) {
    const std::string spaced = " " + std::string(word);
    if (spaced != article_) words_.push_back(spaced);
  }
}

bool TitleMatcher::MayFit(std::string_view key) const {
  return std::ranges::all_of(words_, [&](const auto& word) { return key.find(word) != key.npos; });
}

TitleFit TitleMatcher::Fit(std::string_view title) const {
  if (title.empty()) return TitleFit::kNone;
  if (FoldTrimmed(title) == folded_) return TitleFit::kSame;
  const std::string key = TitleKey(title) + ' ';
  if (words_.empty() || !MayFit(key)) return TitleFit::kNone;
  const TitleParts parts = SplitTitle(title);
  if (parts.name == name_) {
    return parts.article == article_ ? TitleFit::kSameName : TitleFit::kSameButArticle;
  }
  const auto whole = [&](const std::string& word) { return key.find(word + ' ') != key.npos; };
  return std::ranges::all_of(words_, whole) ? TitleFit::kWords : TitleFit::kWordStarts;
}

}  // namespace rankfold
