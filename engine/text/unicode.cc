#include "engine/text/unicode.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utext.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "engine/base/error.h"

namespace rankfold {
namespace {

void CheckIcu(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw Error("cannot analyze text: {}", u_errorName(status));
}

bool IsAscii(std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [](char byte) { return static_cast<uint8_t>(byte) < 128; });
}

Glyph GlyphOf(UChar32 code) {
  if (code == U'’') return Glyph::kApostrophe;
  if (code == U'‐' || code == U'‑') return Glyph::kHyphen;
  constexpr UChar32 kZeroWidthSpace = 0x200B;
  if (code < 0 || code == kZeroWidthSpace) return Glyph::kOther;
  const uint32_t category = U_GET_GC_MASK(code);
  if ((category & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK | U_GC_CF_MASK)) == 0) {
    return Glyph::kOther;
  }
  if (u_hasBinaryProperty(code, UCHAR_IDEOGRAPHIC) != 0) return Glyph::kIdeograph;
  if ((category & U_GC_N_MASK) != 0) return Glyph::kDigit;
  const bool unspaced = u_getIntPropertyValue(code, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT ||
                        uscript_hasScript(code, USCRIPT_HIRAGANA) != 0 ||
                        uscript_hasScript(code, USCRIPT_KATAKANA) != 0 ||
                        uscript_hasScript(code, USCRIPT_HAN) != 0;
  return unspaced ? Glyph::kUnspaced : Glyph::kLetter;
}

// The accents of Latin, Greek and Cyrillic, and the optional points of Hebrew and Arabic.
bool IsAccent(char16_t code) {
  const bool in_range = (code >= 0x300 && code <= 0x36F) || (code >= 0x591 && code <= 0x5C7) ||
                        (code >= 0x64B && code <= 0x65F) || code == 0x670;
  return in_range && u_charType(code) == U_NON_SPACING_MARK;
}

icu::UnicodeString FromUtf8(std::string_view text) {
  return icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())});
}

std::string ToUtf8(const icu::UnicodeString& text) {
  std::string bytes;
  text.toUTF8String(bytes);
  return bytes;
}

icu::UnicodeString Normalize(const icu::Normalizer2* (*form)(UErrorCode&),
                             const icu::UnicodeString& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = form(status);
  CheckIcu(status);
  icu::UnicodeString normal = normalizer->normalize(text, status);
  CheckIcu(status);
  return normal;
}

}  // namespace

Character WideCharacterAt(std::string_view text, size_t position) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t next = position;
  UChar32 code = 0;
  U8_NEXT(bytes, next, text.size(), code);
  return {GlyphOf(code), static_cast<uint8_t>(next - position)};
}

std::string FoldCase(std::string_view text) {
  if (IsAscii(text)) return absl::AsciiStrToLower(std::string(text));
  return absl::StrReplaceAll(
      ToUtf8(Normalize(icu::Normalizer2::getNFKCCasefoldInstance, FromUtf8(text))),
      {{"’", "'"}, {"‐", "-"}});
}

std::string RemoveAccents(std::string_view text) {
  if (IsAscii(text)) return std::string(text);
  const icu::UnicodeString parts = Normalize(icu::Normalizer2::getNFDInstance, FromUtf8(text));
  icu::UnicodeString bare;
  for (int32_t i = 0; i < parts.length(); ++i) {
    if (!IsAccent(parts[i])) bare.append(parts[i]);
  }
  // These letters have no decomposition, yet people type them as plain ones.
  return absl::StrReplaceAll(
      ToUtf8(Normalize(icu::Normalizer2::getNFCInstance, bare)),
      {{"ø", "o"}, {"ł", "l"}, {"đ", "d"}, {"ħ", "h"}, {"ı", "i"}, {"æ", "ae"}, {"œ", "oe"}});
}

struct WordSplitter::State {
  std::unique_ptr<icu::BreakIterator> breaks;
};

WordSplitter::WordSplitter() : state_(std::make_unique<State>()) {
  UErrorCode status = U_ZERO_ERROR;
  state_->breaks.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  CheckIcu(status);
}

WordSplitter::~WordSplitter() = default;

void WordSplitter::ForEachWord(std::string_view text,
                               const std::function<void(std::string_view)>& visit) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUTextPointer bytes(
      utext_openUTF8(nullptr, text.data(), static_cast<int64_t>(text.size()), &status));
  icu::BreakIterator& breaks = *state_->breaks;
  breaks.setText(bytes.getAlias(), status);
  CheckIcu(status);
  for (int32_t begin = breaks.first(), end = breaks.next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaks.next()) {
    visit(text.substr(begin, end - begin));
  }
}

}  // namespace rankfold
