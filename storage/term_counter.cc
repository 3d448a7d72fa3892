#include "storage/term_counter.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/text/unicode.h"

namespace rankfold {
namespace {

constexpr size_t kBytesPerBlock = 64 << 10;
constexpr size_t kDocumentsPerBlock = 1024;
constexpr size_t kBlocksPerWave = 32;
constexpr size_t kTokensPerTask = 512;

}  // namespace

TermCounter::TermCounter(std::string language, AxisChanges& terms, Commit& commit, int threads)
    : language_(std::move(language)), terms_(terms), commit_(commit), analyzers_(threads) {}

Analyzer& TermCounter::AnalyzerOf(int thread) {
  if (!analyzers_[thread]) analyzers_[thread] = std::make_unique<Analyzer>(language_);
  return *analyzers_[thread];
}

void TermCounter::Add(Number row, std::string_view title, std::string_view text) {
  if (waiting_.empty() || waiting_.back().texts.bytes().size() >= kBytesPerBlock ||
      waiting_.back().rows.size() == kDocumentsPerBlock) {
    size_t bytes = 0;
    for (const Block& block : waiting_)
      bytes += std::max(kBytesPerBlock, block.texts.bytes().size());
    if (bytes >= kBlocksPerWave * kBytesPerBlock) StartCounting();
    waiting_.emplace_back();
  }
  waiting_.back().rows.push_back(row);
  waiting_.back().texts.Add(title);
  waiting_.back().texts.Add(text);
}

void TermCounter::StartCounting() {
  const Wave counted = counting_.valid() ? counting_.get() : Wave();
  counting_ =
      std::async(std::launch::async, &TermCounter::Count, this, std::exchange(waiting_, {}));
  Write(counted);
}

void TermCounter::Write(const Wave& wave) {
  for (const Block& block : wave) {
    for (size_t i = 0; i < block.rows.size(); ++i) {
      commit_.Put(Key(Area::kEntries, block.rows[i]), block.packed[i]);
    }
  }
}

TermCounter::Wave TermCounter::Count(Wave wave) {
  const Context context{.threads = static_cast<int>(analyzers_.size())};
  context.ParallelFor(wave.size(), 1, [&](size_t which, size_t /*end*/, int thread) {
    Block& block = wave[which];
    for (size_t i = 0; i < block.texts.size(); ++i) {
      AnalyzerOf(thread).AppendTokens(block.texts[i], block.tokens);
      if (i % 2 == 1) block.token_ends.push_back(block.tokens.size());
    }
  });
  for (Block& block : wave) {
    tokens_.InternAll(block.tokens, block.indices);
    counts_.resize(tokens_.size());
    for (const uint32_t index : block.indices) ++counts_[index];
  }
  AnalyzeNewTokens(context);
  context.ParallelFor(wave.size(), 1,
                      [&](size_t which, size_t /*end*/, int /*thread*/) { PackRows(wave[which]); });
  return wave;
}

void TermCounter::AnalyzeNewTokens(const Context& context) {
  struct Found {
    Strings terms;
    std::vector<Use> uses;
    std::vector<uint32_t> ends;  // of each token's
  };
  const size_t first = use_starts_.size() - 1;
  const size_t count = tokens_.size() - first;
  std::vector<Found> tasks((count + kTokensPerTask - 1) / kTokensPerTask);
  context.ParallelFor(count, kTokensPerTask, [&](size_t begin, size_t end, int thread) {
    Found found;
    std::string_view token;
    const Analyzer::TermVisitor add = [&](std::string_view term, std::string_view word) {
      found.terms.Add(term);
      found.uses.push_back(
          {0, static_cast<uint8_t>(word.data() - token.data()), static_cast<uint8_t>(word.size())});
    };
    for (size_t i = begin; i < end; ++i) {
      token = tokens_[first + i];
      AnalyzerOf(thread).ForEachTermOfToken(token, add);
      found.ends.push_back(found.uses.size());
    }
    tasks[begin / kTokensPerTask] = std::move(found);
  });
  std::vector<Number> numbers;
  for (const Found& found : tasks) {
    for (const uint32_t end : found.ends) use_starts_.push_back(uses_.size() + end);
    terms_.NumbersFor(found.terms, numbers);
    for (size_t i = 0; i < numbers.size(); ++i) {
      uses_.emplace_back(found.uses[i]).term = numbers[i];
      used_terms_.Add(found.terms[i], /*padded=*/true);
    }
  }
}

// One sort of the whole block by term is quicker than one for each document.
void TermCounter::PackRows(Block& block) const {
  std::vector<uint64_t> keys;
  keys.reserve(block.indices.size());
  std::vector<size_t> starts;
  for (size_t row = 0, i = 0; row < block.rows.size(); ++row) {
    starts.push_back(keys.size());
    for (; i < block.token_ends[row]; ++i) {
      const uint32_t token = block.indices[i];
      for (uint32_t use = use_starts_[token]; use < use_starts_[token + 1]; ++use) {
        keys.push_back(SortKey(uses_[use].term, row));
      }
    }
  }
  std::vector<uint64_t> scratch;
  SortKeys(keys, scratch);
  std::vector<Entry> entries(keys.size());
  std::vector<size_t> ends = starts;
  for (size_t i = 0; i < keys.size(); ++i) {
    size_t& end = ends[PositionOf(keys[i])];
    end += i == 0 || keys[i] != keys[i - 1] ? 1 : 0;
    entries[end - 1].column = NumberOf(keys[i]);
    ++entries[end - 1].value;
  }
  std::string packed;
  for (size_t row = 0; row < block.rows.size(); ++row) {
    packed.clear();
    PackPart(Rule::kCombined, std::span(entries).subspan(starts[row], ends[row] - starts[row]),
             packed);
    block.packed.Add(packed);
  }
}

void TermCounter::Finish(bool retitle_all) {
  if (counting_.valid()) Write(counting_.get());
  Write(Count(std::move(waiting_)));
  TitleTerms(retitle_all);
}

void TermCounter::TitleTerms(bool all) {
  std::vector<uint64_t> keys;
  std::vector<uint32_t> token_of(uses_.size());
  for (uint32_t token = 0; token < tokens_.size(); ++token) {
    for (uint32_t use = use_starts_[token]; use < use_starts_[token + 1]; ++use) {
      token_of[use] = token;
      if (all || terms_.IsNew(uses_[use].term)) keys.push_back(SortKey(uses_[use].term, use));
    }
  }
  std::vector<uint64_t> scratch;
  SortKeys(keys, scratch);
  std::vector<std::pair<std::string, uint64_t>> totals;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Use& use = uses_[PositionOf(keys[i])];
    const uint32_t token = token_of[PositionOf(keys[i])];
    std::string word = FoldCase(tokens_[token].substr(use.word_offset, use.word_size));
    auto total =
        std::find_if(totals.begin(), totals.end(), [&](auto& t) { return t.first == word; });
    if (total == totals.end()) total = totals.emplace(total, std::move(word), 0);
    total->second += counts_[token];
    if (i + 1 < keys.size() && NumberOf(keys[i + 1]) == use.term) continue;
    const auto best = std::min_element(totals.begin(), totals.end(), [](auto& a, auto& b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    terms_.Reset(use.term, used_terms_[PositionOf(keys[i])], std::move(best->first));
    totals.clear();
  }
}

}  // namespace rankfold
