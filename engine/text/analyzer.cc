// Text is cut into tokens: words joined by single hyphens, dots, underscores or apostrophes, with
// an ending such as ++ or #. A token's terms depend on nothing else, so they are worked out once.
#include "engine/text/analyzer.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <libstemmer.h>

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "engine/base/error.h"
#include "engine/text/stop_words.h"
#include "engine/text/unicode.h"

namespace rankfold {
namespace {

// Anything longer is encoded data, not a word. It also lets a length fit in one byte.
constexpr size_t kLongestToken = 200;

bool IsWordGlyph(Glyph glyph) { return glyph <= Glyph::kDigit; }
bool IsJoiner(Glyph glyph) { return glyph >= Glyph::kApostrophe && glyph <= Glyph::kUnderscore; }
bool IsUnspaced(Glyph glyph) { return glyph == Glyph::kIdeograph || glyph == Glyph::kUnspaced; }

// The end of the run of characters from `position` that `belongs` accepts.
size_t RunEnd(std::string_view text, size_t position, auto belongs) {
  for (Character next = CharacterAt(text, position); belongs(next.glyph);
       next = CharacterAt(text, position)) {
    position += next.bytes;
  }
  return position;
}

size_t TokenEnd(std::string_view text, size_t begin) {
  const auto word_end = [&](size_t from) {
    return RunEnd(text, from, [](Glyph glyph) { return IsWordGlyph(glyph); });
  };
  size_t end = word_end(begin);
  for (Character next = CharacterAt(text, end); IsJoiner(next.glyph);
       next = CharacterAt(text, end)) {
    const size_t longer = word_end(end + next.bytes);
    if (longer == end + next.bytes || longer - begin > kLongestToken) return end;
    end = longer;
  }
  if (end == text.size() || (text[end] != '+' && text[end] != '#')) return end;
  // C++17 has an ending; a+b and page#2 have none.
  const size_t ending = text.substr(end).starts_with("++") ? 2 : 1;
  const Glyph after = CharacterAt(text, end + ending).glyph;
  return after == Glyph::kLetter || (after == Glyph::kDigit && ending == 1) ? end : end + ending;
}

std::string WithoutPossessive(std::string word) {
  if (word.ends_with("'s")) word.resize(word.size() - 2);
  return word;
}

// Whether a token has the form of "U.S.A".
bool IsDottedAcronym(std::string_view token) {
  for (size_t i = 0; i < token.size(); ++i) {
    if (CharacterAt(token, i).glyph != (i % 2 == 0 ? Glyph::kLetter : Glyph::kDot)) return false;
  }
  return token.size() > 1;
}

using Stemmer = std::unique_ptr<sb_stemmer, decltype(&sb_stemmer_delete)>;

Stemmer MakeStemmer(std::string_view language) {
  if (language == "none") return {nullptr, sb_stemmer_delete};
  std::vector<std::string_view> known;
  for (const char** name = sb_stemmer_list(); *name != nullptr; ++name) {
    if (language == *name) return {sb_stemmer_new(*name, "UTF_8"), sb_stemmer_delete};
    known.emplace_back(*name);
  }
  throw UsageError("--language is '{}', but must be none or one of: {}", language,
                   fmt::join(known, ", "));
}

// A token's terms, packed. Each is three bytes (the word's offset in the token, the word's length,
// the term's length) and the term.
class TokenTerms {
 public:
  void Add(std::string_view term, std::string_view word, std::string_view token) {
    if (term.empty() || term.size() > kLongestToken) return;
    packed_ += {static_cast<char>(word.data() - token.data()), static_cast<char>(word.size()),
                static_cast<char>(term.size())};
    packed_ += term;
  }

  void Visit(std::string_view token, const Analyzer::TermVisitor& visit) const {
    const auto byte = [&](size_t i) -> size_t { return static_cast<uint8_t>(packed_[i]); };
    for (size_t i = 0; i < packed_.size(); i += 3 + byte(i + 2)) {
      visit({packed_.data() + i + 3, byte(i + 2)}, {token.data() + byte(i), byte(i + 1)});
    }
  }

 private:
  std::string packed_;
};

// The rules of one language.
class TermRules {
 public:
  explicit TermRules(std::string_view language)
      : stemmer_(MakeStemmer(language)),
        stemmer_reads_accents_(language != "english" && language != "porter"),
        apostrophe_splits_(language == "french" || language == "italian" || language == "catalan" ||
                           language == "turkish") {
    const std::string_view list = StopWords(language);
    for (size_t end = 0, begin = 0; (begin = list.find_first_not_of(" \n", end)) < list.size();) {
      end = list.find_first_of(" \n", begin);
      stop_words_.insert(list.substr(begin, end - begin));
    }
  }

  TokenTerms TermsOf(std::string_view token) {
    TokenTerms terms;
    const std::string_view body = token.substr(0, token.find_first_of("+#"));
    if (IsUnspaced(CharacterAt(token, 0).glyph)) {
      AddUnspacedWord(token, terms);
    } else if (IsDottedAcronym(body)) {
      std::string letters = FoldCase(body);
      std::erase(letters, '.');
      AddWord(letters, body, token, terms);
    } else {
      AddParts(body, token, terms);
    }
    return terms;
  }

 private:
  // The word, and each of its ideographs, which are words too.
  static void AddUnspacedWord(std::string_view word, TokenTerms& terms) {
    terms.Add(FoldCase(word), word, word);
    for (size_t i = 0; i < word.size();) {
      const Character next = CharacterAt(word, i);
      if (next.glyph == Glyph::kIdeograph && next.bytes < word.size()) {
        terms.Add(FoldCase(word.substr(i, next.bytes)), word.substr(i, next.bytes), word);
      }
      i += next.bytes;
    }
  }

  // Each part; then the whole, unless it is only words with hyphens; then the ending with its part.
  void AddParts(std::string_view body, std::string_view token, TokenTerms& terms) {
    bool is_code = false;
    size_t begin = 0;
    for (size_t i = 0; i < body.size();) {
      const Character next = CharacterAt(body, i);
      is_code |= next.glyph == Glyph::kDigit || next.glyph == Glyph::kDot ||
                 next.glyph == Glyph::kUnderscore;
      if (IsJoiner(next.glyph) && (next.glyph != Glyph::kApostrophe || apostrophe_splits_)) {
        const std::string_view part = body.substr(begin, i - begin);
        AddWord(FoldCase(part), part, token, terms);
        begin = i + next.bytes;
      }
      i += next.bytes;
    }
    AddWord(FoldCase(body.substr(begin)), body.substr(begin), token, terms);
    if (is_code && begin > 0) terms.Add(WithoutPossessive(FoldText(body)), body, token);
    if (body.size() < token.size()) {
      terms.Add(FoldText(token.substr(begin)), token.substr(begin), token);
    }
  }

  // Where accents guide the stemmer, a word also gets the stem that it has when typed without them.
  void AddWord(std::string folded, std::string_view word, std::string_view token,
               TokenTerms& terms) {
    folded = WithoutPossessive(std::move(folded));
    if (stop_words_.contains(folded)) return;
    const std::string bare = RemoveAccents(folded);
    const std::string stem = RemoveAccents(Stem(bare));
    terms.Add(stem, word, token);
    if (stemmer_reads_accents_ && bare != folded) {
      const std::string true_stem = RemoveAccents(Stem(folded));
      if (true_stem != stem) terms.Add(true_stem, word, token);
    }
  }

  // Valid until the next call.
  std::string_view Stem(std::string_view word) {
    if (!stemmer_) return word;
    const sb_symbol* stem =
        sb_stemmer_stem(stemmer_.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                        static_cast<int>(word.size()));
    if (stem == nullptr) throw std::bad_alloc();
    return {reinterpret_cast<const char*>(stem),
            static_cast<size_t>(sb_stemmer_length(stemmer_.get()))};
  }

  Stemmer stemmer_;
  bool stemmer_reads_accents_;
  bool apostrophe_splits_;
  absl::flat_hash_set<std::string_view> stop_words_;
};

}  // namespace

struct Analyzer::State {
  explicit State(std::string_view language) : rules(language) {}

  void ForEachToken(std::string_view text, const auto& visit) {
    const auto add = [&](std::string_view token) {
      if (token.size() <= kLongestToken) visit(token);
    };
    for (size_t begin = 0; begin < text.size();) {
      const Character first = CharacterAt(text, begin);
      size_t end = begin + first.bytes;
      if (IsWordGlyph(first.glyph)) {
        end = TokenEnd(text, begin);
        add(text.substr(begin, end - begin));
      } else if (IsUnspaced(first.glyph)) {
        end = RunEnd(text, begin, IsUnspaced);
        if (!splitter) splitter.emplace();
        splitter->ForEachWord(text.substr(begin, end - begin), add);
      }
      begin = end;
    }
  }

  TermRules rules;
  absl::flat_hash_map<std::string, TokenTerms> known;
  std::optional<WordSplitter> splitter;  // made when first needed: its dictionaries are large
};

Analyzer::Analyzer(std::string_view language) : state_(std::make_unique<State>(language)) {}

Analyzer::~Analyzer() = default;

void Analyzer::ForEachTerm(std::string_view text, const TermVisitor& visit) {
  constexpr size_t kMostKnownTokens = 100'000;
  auto& known = state_->known;
  state_->ForEachToken(text, [&](std::string_view token) {
    auto found = known.find(absl::string_view(token.data(), token.size()));
    if (found == known.end()) {
      if (known.size() == kMostKnownTokens) known.clear();
      found = known.emplace(std::string(token), state_->rules.TermsOf(token)).first;
    }
    found->second.Visit(token, visit);
  });
}

[[gnu::flatten]] void Analyzer::AppendTokens(std::string_view text, Strings& tokens) {
  state_->ForEachToken(text, [&](std::string_view token) {
    tokens.Add(token, /*padded=*/text.end() - token.begin() >= ptrdiff_t{Strings::kPadding});
  });
}

void Analyzer::ForEachTermOfToken(std::string_view token, const TermVisitor& visit) {
  state_->rules.TermsOf(token).Visit(token, visit);
}

Analyzer& ThreadAnalyzer(const std::string& language) {
  thread_local std::map<std::string, Analyzer> analyzers;
  return analyzers.try_emplace(language, language).first->second;
}

std::string FoldText(std::string_view text) { return RemoveAccents(FoldCase(text)); }

}  // namespace rankfold
