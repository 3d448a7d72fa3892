#include "storage/term_counter.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "engine/text/analyzer.h"
#include "engine/text/unicode.h"
#include "storage/id_table.h"

namespace rankfold {
namespace {

constexpr size_t kBytesPerWave = 2 << 20;
constexpr size_t kDocumentsPerBlock = 32;
constexpr uint32_t kUnset = std::numeric_limits<uint32_t>::max();

}  // namespace

// What one thread knows. It indexes terms and words for itself.
struct TermCounter::Worker {
  // One other way to write a term. Those of a term form a list.
  struct Word {
    uint32_t next = kUnset;
    uint32_t count = 0;
  };
  struct Term {
    Number number = kUnset;
    uint32_t verbatim = 0;  // how often it was written as itself
    uint32_t first_word = kUnset;
    uint32_t place = 0;  // in the row being counted, if it is there
  };

  explicit Worker(std::string_view language) : analyzer(language) {}

  // The columns of `row` are this worker's indices of terms.
  void Count(std::string_view text, std::vector<Entry>& row) {
    analyzer.ForEachTerm(text, [&](std::string_view id, std::string_view word) {
      const uint32_t index = ids.Intern(id);
      if (index == terms.size()) terms.emplace_back();
      Term& term = terms[index];
      if (term.place >= row.size() || row[term.place].column != index) {
        term.place = static_cast<uint32_t>(row.size());
        row.push_back({.column = index});
      }
      ++row[term.place].value;
      word == id ? void(++term.verbatim) : CountWord(term, word);
    });
  }

  void CountWord(Term& term, std::string_view word) {
    uint32_t index = term.first_word;
    while (index != kUnset && spellings[index] != word) index = words[index].next;
    if (index == kUnset) {
      index = static_cast<uint32_t>(words.size());
      words.push_back({.next = std::exchange(term.first_word, index)});
      spellings.Add(word);
    }
    ++words[index].count;
  }

  Analyzer analyzer;
  IdTable ids;
  std::vector<Term> terms;  // beside ids
  Strings spellings;
  std::vector<Word> words;  // beside spellings
};

TermCounter::TermCounter(std::string language, AxisChanges& terms, Commit& commit, int threads)
    : language_(std::move(language)), terms_(terms), commit_(commit), workers_(threads) {}

TermCounter::~TermCounter() = default;

void TermCounter::Add(Number row, std::string_view title, std::string_view text) {
  waiting_.rows.push_back(row);
  waiting_.texts.Add(title);
  waiting_.texts.Add(text);
  waiting_.bytes += title.size() + text.size() + sizeof(std::vector<Entry>);
  if (waiting_.bytes < kBytesPerWave) return;
  const Wave counted = counting_.valid() ? counting_.get() : Wave();
  counting_ =
      std::async(std::launch::async, &TermCounter::Count, this, std::exchange(waiting_, {}));
  Write(counted);
}

void TermCounter::Write(const Wave& wave) {
  for (size_t i = 0; i < wave.rows.size(); ++i) {
    commit_.Put(Key(Area::kEntries, wave.rows[i]), wave.packed[i]);
  }
}

TermCounter::Wave TermCounter::Count(Wave wave) {
  const Context context{.threads = static_cast<int>(workers_.size())};
  std::vector<std::vector<Entry>> rows(wave.rows.size());
  std::vector<Worker*> counted_by(wave.rows.size());
  const size_t block = std::clamp<size_t>(rows.size() / 8 / workers_.size(), 1, kDocumentsPerBlock);
  context.ParallelFor(rows.size(), block, [&](size_t begin, size_t end, int thread) {
    if (!workers_[thread]) workers_[thread] = std::make_unique<Worker>(language_);
    std::vector<Entry> row;
    for (size_t i = begin; i < end; ++i) {
      counted_by[i] = workers_[thread].get();
      row.clear();
      counted_by[i]->Count(wave.texts[2 * i], row);
      counted_by[i]->Count(wave.texts[2 * i + 1], row);
      rows[i] = row;
    }
  });
  for (size_t i = 0; i < rows.size(); ++i) {
    for (Entry& entry : rows[i]) {
      Number& number = counted_by[i]->terms[entry.column].number;
      if (number == kUnset) number = terms_.NumberFor(counted_by[i]->ids[entry.column]);
      entry.column = number;
    }
  }
  wave.packed.resize(rows.size());
  context.ParallelFor(rows.size(), block, [&](size_t begin, size_t end, int /*thread*/) {
    for (size_t i = begin; i < end; ++i) {
      std::sort(rows[i].begin(), rows[i].end(),
                [](const Entry& a, const Entry& b) { return a.column < b.column; });
      PackPart(Rule::kCombined, rows[i], wave.packed[i]);
    }
  });
  return wave;
}

void TermCounter::Finish(bool retitle_all) {
  if (counting_.valid()) Write(counting_.get());
  Write(Count(std::move(waiting_)));
  TitleTerms(retitle_all);
}

void TermCounter::TitleTerms(bool all) {
  struct Use {
    std::string_view term;
    std::string_view word;
    uint64_t count;
  };
  std::vector<Use> uses;
  std::vector<uint64_t> keys;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    for (size_t i = 0; worker && i < worker->terms.size(); ++i) {
      const Worker::Term& term = worker->terms[i];
      if (!all && !terms_.IsNew(term.number)) continue;
      const auto add = [&](std::string_view word, uint64_t count) {
        keys.push_back(SortKey(term.number, uses.size()));
        uses.push_back({worker->ids[i], word, count});
      };
      if (term.verbatim > 0) add(worker->ids[i], term.verbatim);
      for (uint32_t word = term.first_word; word != kUnset; word = worker->words[word].next) {
        add(worker->spellings[word], worker->words[word].count);
      }
    }
  }
  std::vector<uint64_t> scratch;
  SortKeys(keys, scratch);
  std::vector<std::pair<std::string, uint64_t>> totals;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Use& use = uses[PositionOf(keys[i])];
    std::string word = FoldCase(use.word);
    auto total =
        std::find_if(totals.begin(), totals.end(), [&](auto& t) { return t.first == word; });
    if (total == totals.end()) total = totals.emplace(total, std::move(word), 0);
    total->second += use.count;
    if (i + 1 < keys.size() && NumberOf(keys[i + 1]) == NumberOf(keys[i])) continue;
    const auto best = std::min_element(totals.begin(), totals.end(), [](auto& a, auto& b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    terms_.Reset(NumberOf(keys[i]), use.term, std::move(best->first));
    totals.clear();
  }
}

}  // namespace rankfold
