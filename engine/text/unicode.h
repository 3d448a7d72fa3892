// What the analyzer asks of ICU. ASCII is answered here, and loads none of ICU's data.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace rankfold {

enum class Glyph : uint8_t {
  kLetter,  // also a mark, or an invisible character inside a word
  kDigit,
  kApostrophe,
  kHyphen,
  kDot,
  kUnderscore,
  kIdeograph,
  kUnspaced,  // a letter of another script that puts no spaces between words, such as Thai
  kOther,     // also a byte that is not UTF-8
};

struct Character {
  Glyph glyph;
  uint8_t bytes;
};

inline constexpr std::array<Glyph, 128> kAsciiGlyphs = [] {
  std::array<Glyph, 128> glyphs{};
  glyphs.fill(Glyph::kOther);
  for (size_t i = 0; i < 26; ++i) glyphs['a' + i] = glyphs['A' + i] = Glyph::kLetter;
  for (size_t i = 0; i < 10; ++i) glyphs['0' + i] = Glyph::kDigit;
  glyphs['\''] = Glyph::kApostrophe;
  glyphs['-'] = Glyph::kHyphen;
  glyphs['.'] = Glyph::kDot;
  glyphs['_'] = Glyph::kUnderscore;
  return glyphs;
}();

Character WideCharacterAt(std::string_view text, size_t position);

// At the end of the text there is kOther.
inline Character CharacterAt(std::string_view text, size_t position) {
  if (position >= text.size()) return {Glyph::kOther, 0};
  const auto byte = static_cast<uint8_t>(text[position]);
  return byte < 128 ? Character{kAsciiGlyphs[byte], 1} : WideCharacterAt(text, position);
}

// NFKC with case folding, and with typographic apostrophes and hyphens made plain.
std::string FoldCase(std::string_view text);

// Takes the result of FoldCase. Marks that spell a vowel, as in Indic scripts, stay.
std::string RemoveAccents(std::string_view text);

// Finds the words of Chinese, Japanese, Thai and the like, by dictionary.
class WordSplitter {
 public:
  WordSplitter();
  ~WordSplitter();

  void ForEachWord(std::string_view text, const std::function<void(std::string_view)>& visit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rankfold
