#include "api/titles.h"

#include <algorithm>

#include "api/snapshot.h"
#include "engine/text/distance.h"
#include "engine/text/title.h"

namespace rankfold {
namespace {

struct Candidate {
  Position position = 0;
  size_t distance = 0;  // a TitleFit, or an edit distance
  uint32_t count = 0;
};

// Calls visit(position) for all that exist and whose title's key is `wanted`.
void ForEachTitle(const LiveNames& names, const auto& wanted, const auto& visit) {
  for (size_t part = 0; part < names.parts(); ++part) {
    const std::span<const char> keys = names.Part(part).title_keys.bytes.Read();
    const std::span<const uint64_t> offsets = names.Part(part).title_keys.offsets.Read();
    for (uint32_t slot = 0; slot + 1 < offsets.size(); ++slot) {
      if (!wanted({keys.data() + offsets[slot], offsets[slot + 1] - offsets[slot]})) continue;
      if (const std::optional<Position> position = names.PositionIn(part, slot)) visit(*position);
    }
  }
}

// The closest first, then the most popular.
void SortCandidates(const Snapshot& snapshot, Axis axis, std::vector<Candidate>& candidates) {
  const Space& space = snapshot.live().space(axis);
  for (Candidate& candidate : candidates) {
    if (axis == Axis::kColumns) candidate.count = space.Count(candidate.position);
  }
  std::ranges::sort(candidates, [](const Candidate& left, const Candidate& right) {
    return std::tie(left.distance, right.count, left.position) <
           std::tie(right.distance, left.count, right.position);
  });
}

std::vector<Candidate> Matches(const Snapshot& snapshot, Axis axis, const std::string& text) {
  const LiveNames& names = snapshot.live().names(axis);
  const TitleMatcher matcher(text);
  std::vector<Candidate> matches;
  const auto may_fit = [&](std::string_view key) { return matcher.MayFit(key); };
  ForEachTitle(names, may_fit, [&](Position position) {
    const TitleFit fit = matcher.Fit(names.Title(position));
    if (fit != TitleFit::kNone) matches.push_back({position, static_cast<size_t>(fit)});
  });
  SortCandidates(snapshot, axis, matches);
  return matches;
}

std::vector<Candidate> Nearest(const Snapshot& snapshot, Axis axis, const std::string& text) {
  constexpr size_t kLongestCompared = 100;
  const LiveNames& names = snapshot.live().names(axis);
  const std::string name = TitleName(text).substr(0, kLongestCompared);
  std::vector<Candidate> nearest;
  const auto is_given = [](std::string_view key) { return !key.empty(); };
  ForEachTitle(names, is_given, [&](Position position) {
    const std::string other = TitleName(names.Title(position)).substr(0, kLongestCompared);
    nearest.push_back({position, EditDistance(name, other)});
  });
  SortCandidates(snapshot, axis, nearest);
  return nearest;
}

std::string ListOf(const LiveNames& names, std::span<const Candidate> candidates, size_t most) {
  std::string list;
  for (const Candidate& candidate : candidates.first(std::min(most, candidates.size()))) {
    list += fmt::format("{}\"{}\" (id {})", list.empty() ? "" : ", ",
                        names.Title(candidate.position), names.Id(candidate.position));
  }
  if (candidates.size() > most) list += fmt::format(" and {} more", candidates.size() - most);
  return list;
}

}  // namespace

TitleMatches FindTitles(const Snapshot& snapshot, const TitleOptions& options) {
  CheckOptions(options);
  const Axis axis = HasUsers(snapshot.kind()) ? Axis::kColumns : Axis::kRows;
  const LiveNames& names = snapshot.live().names(axis);
  std::vector<Candidate> matches = Matches(snapshot, axis, options.text);
  if (const std::optional<Position> by_id = snapshot.Find(axis, options.text)) {
    std::erase_if(matches, [&](const Candidate& match) { return match.position == *by_id; });
    matches.insert(matches.begin(), {*by_id});
  }
  TitleMatches found;
  for (const Candidate& match : matches) {
    if (std::ssize(found.results) == options.top) break;
    if (!names.Available(match.position)) continue;
    found.results.push_back(
        {std::string(names.Id(match.position)), std::string(names.Title(match.position))});
  }
  return found;
}

Position ResolveTitle(const Snapshot& snapshot, Axis axis, const std::string& text,
                      const Context& context) {
  constexpr size_t kListed = 10;
  constexpr size_t kSuggested = 3;
  const LiveNames& names = snapshot.live().names(axis);
  const std::string_view noun = Noun(snapshot.kind(), axis);
  std::vector<Candidate> matches = Matches(snapshot, axis, text);
  if (matches.empty()) {
    std::vector<Candidate> nearest = Nearest(snapshot, axis, text);
    if (nearest.empty()) {
      throw NotFoundError(
          "no {} has a title: {}", noun,
          HasUsers(snapshot.kind()) ? "add titles with rankfold ingest items" : "ask by id");
    }
    nearest.resize(std::min(nearest.size(), kSuggested));
    throw NotFoundError("no title matches \"{}\"; the nearest: {}", text,
                        ListOf(names, nearest, kSuggested));
  }
  const size_t best = matches[0].distance;
  std::erase_if(matches, [&](const Candidate& match) { return match.distance > best; });
  if (matches.size() > 1) {
    throw InputError("\"{}\" matches {} {}s, so give more of the title, or an id: {}", text,
                     matches.size(), noun, ListOf(names, matches, kListed));
  }
  context.Notice(fmt::format("taking \"{}\" as {}", text, ListOf(names, matches, 1)));
  return matches[0].position;
}

}  // namespace rankfold
