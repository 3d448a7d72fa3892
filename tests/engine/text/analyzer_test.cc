#include "engine/text/analyzer.h"

#include <catch2/catch.hpp>

#include <string>

#include "engine/base/error.h"
#include "engine/text/distance.h"

namespace rankfold {
namespace {

// Indexes store terms, so these tests spell them out: a change here is a change of format.
std::string Terms(std::string_view text, std::string_view language = "english") {
  std::string terms;
  Analyzer(language).ForEachTerm(text, [&](std::string_view term, std::string_view /*word*/) {
    terms.append(terms.empty() ? "" : " ").append(term);
  });
  return terms;
}

TEST_CASE("words are folded and stemmed, and function words dropped") {
  CHECK(Terms("The Cats were RUNNING, and don't stop.") == "cat run stop");
  CHECK(Terms("The Cats were RUNNING", "none") == "the cats were running");
  CHECK(Terms("the dog's, the dogs' and the dog’s; it’s") == "dog dog dog");
  CHECK(Terms("of the and").empty());
  CHECK(Terms("").empty());
  CHECK(Terms("l'homme et l’eau", "french") == "homm eau");
}

TEST_CASE("codes are kept whole as well as in parts") {
  CHECK(Terms("C++, C# and C") == "c c++ c c# c");
  CHECK(Terms("non-C++ C++17 x+y") == "non c c++ c c++ 17 x y");
  CHECK(Terms("ERR-1042.") == "err 1042 err-1042");
  CHECK(Terms("ERR‑1042's") == "err 1042 err-1042");
  CHECK(Terms("(v1.2.3)") == "v1 2 3 v1.2.3");
  CHECK(Terms("max_size") == "max size max_size");
  CHECK(Terms("high-speed flow--fast") == "high speed flow fast");
  CHECK(Terms("the U.S.A., e.g.") == "usa");
}

TEST_CASE("accents and Unicode forms do not matter, but vowel signs do") {
  CHECK(Terms("café cafe\u0301 CAFE ｃａｆｅ ca\u00ADfe") == "cafe cafe cafe cafe cafe");
  CHECK(Terms("résumés") == Terms("resumes"));
  CHECK(Terms("Łódź Straße") == Terms("lodz strasse"));
  CHECK(Terms("किताब कातिब") == "किताब कातिब");
  CHECK(Terms("información", "spanish") ==
        Terms("informacion", "spanish") + " " + Terms("informaciones", "spanish"));
  CHECK(FoldText("Amélie’s ÉTÉ") == "amelie's ete");
}

TEST_CASE("scripts without spaces are split into words and ideographs") {
  CHECK_THAT(" " + Terms("我的猫很小") + " ", Catch::Contains(" 猫 "));
  CHECK(Terms("北京abc") == "北京 北 京 abc");
  CHECK(Terms("ภาษาไทย") == "ภาษา ไทย");
}

TEST_CASE("each term points at its word, also when the token is remembered") {
  const std::string_view text = "Running ERR-1 Running";
  std::string places;
  Analyzer("english").ForEachTerm(text, [&](std::string_view /*term*/, std::string_view word) {
    places += fmt::format("{}@{} ", word, word.data() - text.data());
  });
  CHECK(places == "Running@0 ERR@8 1@12 ERR-1@8 Running@14 ");
}

TEST_CASE("terms stay right while the memory of tokens grows and starts afresh") {
  Analyzer analyzer("none");
  size_t wrong = 0;
  size_t seen = 0;
  for (int i = 0; i < 100'000; ++i) {
    analyzer.ForEachTerm(fmt::format("{:x<190} {}", i, i / 7), [&](auto term, auto word) {
      wrong += term == word ? 0 : 1;
      ++seen;
    });
  }
  CHECK(wrong == 0);
  CHECK(seen == 200'000);
}

TEST_CASE("encoded data and broken bytes are passed over") {
  CHECK(Terms("cat " + std::string(5000, 'x') + " dog") == "cat dog");
  CHECK(Terms("cat\xFF\xC3 dog\xE2\x82") == "cat dog");
  std::string chain = "cat";
  for (int i = 0; i < 200; ++i) chain += "-cat";
  CHECK(Terms(chain).size() == chain.size());
}

TEST_CASE("an unknown language is refused with the list") {
  CHECK_THROWS_AS(Analyzer("klingon"), UsageError);
  CHECK_THROWS_WITH(Analyzer("klingon"), Catch::Contains("french"));
}

TEST_CASE("the edit distance counts a swap as one slip") {
  CHECK(EditDistance("kitten", "sitting") == 3);
  CHECK(EditDistance("biuld", "build") == 1);
  CHECK(EditDistance("", "rank") == 4);
  CHECK(EditDistance("rank", "") == 4);
}

}  // namespace
}  // namespace rankfold
