// Compares a title with what a person types for it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankfold {

// The folded words of a title, each after a space: "Matrix, The (1999)" gives " matrix the 1999".
std::string TitleKey(std::string_view title);

// The same for the name alone, without an article or what follows in brackets: " matrix".
std::string TitleName(std::string_view title);

// Better matches are lower.
enum class TitleFit {
  kSame,      // but for case and accents
  kSameName,  // but for the year, other titles in brackets, and where the article stands
  kSameButArticle,
  kWords,       // has each word that was typed
  kWordStarts,  // has a word that starts with each
  kNone,
};

class TitleMatcher {
 public:
  explicit TitleMatcher(std::string_view typed);

  // A quick test, passed by the key of every title that fits.
  bool MayFit(std::string_view key) const;
  TitleFit Fit(std::string_view title) const;

 private:
  std::string folded_;
  std::string article_;
  std::string name_;
  std::vector<std::string> words_;  // each after a space; without the article
};

}  // namespace rankfold
