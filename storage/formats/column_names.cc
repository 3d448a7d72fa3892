#include "storage/formats/column_names.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <vector>

#include "storage/formats/source.h"

namespace rankfold {
namespace {

// Lower-case words joined by '_', without a unit in brackets or a type after a colon.
std::string SnakeCase(std::string_view name) {
  name = name.substr(0, name.find_first_of("([:", 1));
  std::string snake;
  bool between_words = false;
  char previous = 0;
  for (const char c : name) {
    between_words |= absl::ascii_isupper(c) && absl::ascii_islower(previous);
    previous = c;
    if (absl::ascii_isascii(c) && !absl::ascii_isalnum(c)) {
      between_words = true;
      continue;
    }
    if (between_words && !snake.empty()) snake += '_';
    between_words = false;
    snake += absl::ascii_tolower(c);
  }
  return snake;
}

std::string RunTogether(std::string snake) {
  std::erase(snake, '_');
  return snake;
}

constexpr std::string_view kIdEndings = "id key code no nr number uuid guid hash idx index ref";
constexpr std::string_view kNameEndings = "name title email emailaddress handle";
constexpr std::string_view kPeople =
    "customer cust client member reviewer visitor shopper buyer listener reader viewer rater "
    "subscriber student player person";
constexpr std::string_view kLikePeople = "account profile contact session";
constexpr std::string_view kThings =
    "product movie film book article song track game video anime business recipe course episode "
    "joke listing";
constexpr std::string_view kLikeThings =
    "artist album show series page post app content venue location place restaurant hotel doc "
    "document";
constexpr std::string_view kProductCodes = "sku asin isbn stockcode productsku itemsku lineitemsku";
constexpr std::string_view kRatingNames =
    "rating ratings stars starrating overall score rate grade";
constexpr std::string_view kCountNames =
    "quantity qty lineitemquantity plays playcount count counts listens listencount weight "
    "purchases units views viewcount clicks visits frequency";

// Names by role, each with its rank. Names of one rank are equally good: a header with two is asked
// about.
class Vocabulary {
 public:
  Vocabulary() {
    AddInteractions();
    AddRecords();
    For(Role::kRow).InOrder("row rowid rowindex i");
    For(Role::kColumn).InOrder("column col columnid colid columnindex colindex j");
    For(Role::kValue).InOrder("value val data x v");
    For(Role::kRowName).InOrder("id name rowname rownames rowid row index unnamed");
  }

  std::optional<int> Rank(const std::string& name, Role role) const {
    const auto found = ranks_.find(name);
    if (found == ranks_.end()) return std::nullopt;
    for (const auto& [listed_role, rank] : found->second) {
      if (listed_role == role) return rank;
    }
    return std::nullopt;
  }

  bool Has(const std::string& name) const { return ranks_.contains(name); }

 private:
  void AddInteractions() {
    For(Role::kUser).Entities("user").Entities(kPeople).InOrder("uid email emailaddress login");
    Entities(kLikePeople);
    For(Role::kItem).Entities("item").Next("parentasin").Next(kThings, kIdEndings);
    Next(kProductCodes).Next(kThings).Next(kThings, kNameEndings).Entities(kLikeThings);
    InOrder("iid title url");
    For(Role::kRating).InOrder(kRatingNames).InOrder("value *rating *score *stars vote points");
    InOrder(kCountNames);
    For(Role::kCount).InOrder(kCountNames).InOrder("value *quantity *qty *plays");
    InOrder("quantityordered quantitysold unitssold numplays").InOrder(kRatingNames);
    For(Role::kTime).InOrder("timestamp datetime unixtime unixreviewtime eventtime ts epoch");
    InOrder("timestampms *timestamp date time when").Next("order purchase event", "date time");
    InOrder("createdat created").Next("*date *datetime *at *ts");
    Next("review rating view click visit transaction", "date time");
    For(Role::kEventType).InOrder("eventtype event action type eventname behavior interaction");
  }

  void AddRecords() {
    For(Role::kItemId).Next("item", kIdEndings).Next("parentasin");
    Next(kThings, kIdEndings).Also(kProductCodes).Also("id").Next("item");
    Next(kLikeThings, kIdEndings).Next(kThings).Next(kThings, kNameEndings);
    InOrder("itemname artist artistname title name");
    For(Role::kDocumentId).Next("doc document", kIdEndings).InOrder("id corpusid key uuid uid pid");
    Next("*id").InOrder("doc path filename file url slug name");
    For(Role::kQueryId).InOrder("queryid qid id topic query");
    For(Role::kRelevance).InOrder("relevance rel score label grade");
    For(Role::kTitle).InOrder("title name").Next("item", kNameEndings).Next(kThings, kNameEndings);
    InOrder("headline heading subject primarytitle").Next(kThings).Next(kLikeThings, kNameEndings);
    For(Role::kText).InOrder("text body content contents fulltext abstract description passage");
    InOrder("reviewtext review document article message comment overview plot summary query");
    Next("*text *body *description");
    For(Role::kTags).InOrder("tags genres genre categories category keywords labels tag topics");
    For(Role::kAvailable).InOrder("available isavailable availability instock active isactive");
  }

  Vocabulary& For(Role role) {
    role_ = role;
    return *this;
  }

  // Each of `words` with each of `endings`, at the rank of the names before.
  Vocabulary& Also(std::string_view words, std::string_view endings = {}) {
    while (!words.empty()) {
      const std::string word(TakeWord(words));
      std::string_view rest = endings;
      do {
        ranks_[word + std::string(TakeWord(rest))].emplace_back(role_, rank_);
      } while (!rest.empty());
    }
    return *this;
  }

  Vocabulary& Next(std::string_view words, std::string_view endings = {}) {
    ++rank_;
    return Also(words, endings);
  }

  Vocabulary& InOrder(std::string_view words) {
    while (!words.empty()) Next(TakeWord(words));
    return *this;
  }

  Vocabulary& Entities(std::string_view words) {
    Next(words, kIdEndings).Next(words).Next(words, "email emailaddress");
    return Next(words, kNameEndings);
  }

  // A name that starts with '*' stands for any whose last word it is.
  absl::flat_hash_map<std::string, std::vector<std::pair<Role, int>>> ranks_;
  Role role_ = Role::kUser;
  int rank_ = 0;
};

const Vocabulary& TheVocabulary() {
  static const Vocabulary vocabulary;
  return vocabulary;
}

// Such as average_rating or release_date, which say nothing of the row's own rating or time.
bool DescribesSomethingElse(const std::string& snake) {
  std::string_view words = "avg average mean total num max min release birth signup expiry";
  while (!words.empty()) {
    if (snake.find(TakeWord(words)) != std::string::npos) return true;
  }
  return false;
}

constexpr size_t kLongestName = 100;

}  // namespace

std::optional<int> RankName(std::string_view name, Role role) {
  if (name.size() > kLongestName) return std::nullopt;
  const std::string snake = SnakeCase(name);
  if (const auto rank = TheVocabulary().Rank(RunTogether(snake), role)) return rank;
  const size_t last_word = snake.rfind('_');
  if (last_word == std::string::npos || DescribesSomethingElse(snake)) return std::nullopt;
  return TheVocabulary().Rank("*" + snake.substr(last_word + 1), role);
}

bool IsKnownName(std::string_view name) {
  // Single letters are as likely to be ids.
  return name.size() > 1 && name.size() <= kLongestName &&
         TheVocabulary().Has(RunTogether(SnakeCase(name)));
}

bool SameName(std::string_view first, std::string_view second) {
  const std::string name = RunTogether(SnakeCase(first));
  return !name.empty() && name == RunTogether(SnakeCase(second));
}

}  // namespace rankfold
