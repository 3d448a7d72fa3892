#include "api/write.h"

#include <catch2/catch.hpp>

#include <future>
#include <map>
#include <random>
#include <set>

#include "api/check.h"
#include "api/delete.h"
#include "api/purge.h"
#include "storage/transaction.h"
#include "tests/storage/scratch.h"

namespace rankfold {
namespace {

struct Given {
  std::string user;
  std::string item;
  double value = 1;
  Time time = kNoTime;
};

EntryBatch BatchOf(const std::vector<Given>& entries) {
  EntryBatch batch;
  for (const Given& entry : entries) {
    batch.rows.Add(entry.user);
    batch.columns.Add(entry.item);
    batch.values.push_back(entry.value);
    batch.times.push_back(entry.time);
  }
  return batch;
}

using Pair = std::pair<std::string, std::string>;
using Cells = std::map<Pair, std::pair<double, Time>>;

// The rules of the manual, on a map.
struct Oracle {
  Kind kind;
  std::map<Pair, std::map<Time, double>> pairs;
  std::set<std::string> users, items;

  void Write(const std::vector<Given>& entries) {
    std::set<std::pair<Pair, Time>> seen;
    for (const auto& [user, item, value, time] : entries) {
      users.insert(user);
      items.insert(item);
      std::map<Time, double>& stored = pairs[{user, item}];
      if (kind == Kind::kEvents) {
        const bool adds = !seen.insert({{user, item}, time}).second || time == kNoTime;
        stored[time] = value + (adds ? stored[time] : 0);
      } else if (stored.empty() || time == kNoTime || time >= stored.begin()->first) {
        stored = {{time, value}};
      }
    }
  }

  // An empty id stands for any. Returns whether there was such a thing.
  bool Delete(const std::string& user, const std::string& item) {
    const size_t erased = std::erase_if(pairs, [&](const auto& pair) {
      return (user.empty() || pair.first.first == user) &&
             (item.empty() || pair.first.second == item);
    });
    return (user.empty() ? items.erase(item) : item.empty() ? users.erase(user) : erased) > 0;
  }

  Cells Matrix() const {
    Cells cells;
    for (const auto& [pair, stored] : pairs) {
      double total = 0;
      for (const auto& [time, value] : stored) total += value;
      if (kind == Kind::kRatings || total > 0) cells[pair] = {total, stored.rbegin()->first};
    }
    return cells;
  }
};

Cells LoadedCells(const StoreView& view) {
  const Dataset data = view.Load({.threads = 1});
  Cells cells;
  for (size_t row = 0; row < data.rows.size(); ++row) {
    for (size_t i = data.matrix.offsets[row]; i < data.matrix.offsets[row + 1]; ++i) {
      cells[Pair(data.rows.ids[row], data.columns.ids[data.matrix.indices[i]])] = {
          data.matrix.values[i], data.times.empty() ? kNoTime : data.times[i]};
    }
  }
  return cells;
}

Cells LookedUpCells(const StoreView& view, const std::set<std::string>& users) {
  Cells cells;
  for (const std::string& user : users) {
    for (const Entry& entry : view.ReadRow(view.Find(Axis::kRows, user).value_or(~0U))) {
      const Label item = view.ReadLabel(Axis::kColumns, entry.column).value_or(Label());
      cells[{user, item.id}] = {entry.value, entry.time};
    }
  }
  return cells;
}

// Every row that differs must be in the log, unless all that it lost is a logged column.
void CheckLog(const StoreView& before, const StoreView& after) {
  const Touched touched = after.TouchedSince(before.revision());
  const auto has = [](const std::vector<Number>& list, Number number) {
    return std::binary_search(list.begin(), list.end(), number);
  };
  for (Number row = 0; row < after.state().next_number[0]; ++row) {
    if (has(touched.rows, row)) continue;
    std::vector<Entry> old = before.ReadRow(row);
    std::erase_if(old, [&](const Entry& entry) { return has(touched.columns, entry.column); });
    REQUIRE(old == after.ReadRow(row));
    REQUIRE(before.ReadLabel(Axis::kRows, row).has_value() ==
            after.ReadLabel(Axis::kRows, row).has_value());
  }
}

void IngestBatch(Index& index, Kind kind, const EntryBatch& batch, bool replace) {
  const Context context{.threads = 1};
  index.directory().Write(context, [&](const StoreView& view, Commit& commit) {
    Transaction transaction(view, commit, "test", {.kind = kind, .replace = replace}, context);
    transaction.BeginSource();
    transaction.Add(batch);
    transaction.Finish();
  });
}

TEST_CASE("a rating that is stamped on arrival replaces one from the future") {
  const ScratchFolder scratch;
  IndexDirectory::Create(scratch / "index");
  Index index(scratch / "index");
  constexpr Time kYear2200 = 7'258'118'400'000;
  WriteEntries(index, Kind::kRatings, BatchOf({{"a", "x", 1, kYear2200}}), "");
  WriteEntries(index, Kind::kRatings, BatchOf({{"a", "x", 5}}), "");
  const auto [value, time] = LoadedCells(*index.directory().View()).at({"a", "x"});
  CHECK(value == 5);
  CHECK(time < kYear2200);
}

TEST_CASE("the store follows a map through random writes, ingests, deletes and restarts") {
  const Kind kind = GENERATE(Kind::kRatings, Kind::kEvents);
  const bool timed = GENERATE(false, true);
  const ScratchFolder scratch;
  IndexDirectory::Create(scratch / "index");
  auto index = std::make_unique<Index>(scratch / "index");
  Oracle oracle{kind};
  std::mt19937 random(Catch::rngSeed() + 7);
  const auto user = [&] { return "u" + std::to_string(random() % 12); };
  const auto item = [&] { return "a long item id " + std::to_string(random() % 9); };
  const auto entries = [&](bool live) {
    std::vector<Given> some(1 + random() % 40);
    for (Given& entry : some) {
      const bool has_time = timed && (live || random() % 3 > 0);
      entry = {user(), item(), (static_cast<int>(random() % 9) - 2) / 2.0,
               has_time ? static_cast<Time>(random() % 4) : kNoTime};
    }
    return some;
  };

  for (int step = 0; step < 250; ++step) {
    const auto before = index->directory().View();
    const unsigned choice = random() % 100;
    INFO("step " << step << ", choice " << choice);
    if (choice < 60) {
      const bool live = choice < 45;
      const bool replace = choice >= 58;
      const std::vector<Given> some = entries(live);
      live ? void(WriteEntries(*index, kind, BatchOf(some)))
           : IngestBatch(*index, kind, BatchOf(some), replace);
      if (replace) oracle = {kind};
      oracle.Write(some);
    } else if (choice < 94) {
      DeleteOptions options;
      if (choice % 3 != 0) options.user = {user()};
      if (choice % 3 != 1) options.item = {item()};
      if (oracle.Delete(choice % 3 != 0 ? options.user[0] : "",
                        choice % 3 != 1 ? options.item[0] : "")) {
        Delete(*index, options);
      } else {
        REQUIRE_THROWS_AS(Delete(*index, options), NotFoundError);
      }
    } else if (choice < 98) {
      index.reset();
      index = std::make_unique<Index>(scratch / "index");
    } else {
      Purge(*index, {.threads = 1});
    }
    const auto view = index->directory().View();
    REQUIRE(LoadedCells(*view) == oracle.Matrix());
    REQUIRE(LookedUpCells(*view, oracle.users) == oracle.Matrix());
    REQUIRE(view->Counts().entries == oracle.Matrix().size());
    if (choice < 98) CheckLog(*before, *view);
  }
  CHECK_NOTHROW(Check(scratch / "index", {}));
}

struct EmptyIndex {
  ScratchFolder scratch;
  Index index{(IndexDirectory::Create(scratch / "index"), scratch / "index")};

  Cells Stored() const { return LoadedCells(*index.directory().View()); }
  WriteResult Event(const Given& event, std::string_view key = {}) {
    return WriteEntries(index, Kind::kEvents, BatchOf({event}), key);
  }
};

TEST_CASE_METHOD(EmptyIndex, "stamped events all count, even in the same millisecond") {
  Event({"a", "x", 1, 5});
  Event({"a", "x", 1, 5});
  std::vector<std::future<void>> writers(8);
  for (auto& writer : writers) {
    writer = std::async(std::launch::async, [&] {
      for (int i = 0; i < 25; ++i) Event({"a", "x"});
    });
  }
  for (auto& writer : writers) writer.get();
  const auto [total, time] = Stored().at({"a", "x"});
  CHECK(total == 201);
  CHECK(std::abs(time / 1000 - std::time(nullptr)) < 600);
}

TEST_CASE_METHOD(EmptyIndex, "a write too large for the log adds to stored rows all the same") {
  std::vector<Given> many(10000);
  for (size_t i = 0; i < many.size(); ++i)
    many[i] = {std::string(50, 'u') + std::to_string(i), "x"};
  Event(many[7]);
  const auto before = index.directory().View();
  WriteEntries(index, Kind::kEvents, BatchOf(many), "large");
  CHECK(Stored().size() == many.size());
  CHECK(Stored().at({many[7].user, "x"}).first == 2);
  CHECK(LoadedCells(*before).size() == 1);
}

TEST_CASE_METHOD(EmptyIndex, "an idempotency key makes a write count once") {
  CHECK_FALSE(Event({"a", "x"}, "first").replayed);
  CHECK(Event({"a", "x"}, "first").replayed);
  CHECK_THROWS_AS(Event({"a", "x", 2}, "first"), KeyReusedError);
  CHECK_FALSE(Event({"a", "x"}, "second").replayed);
  Index restarted(scratch / "index");
  CHECK(WriteEntries(restarted, Kind::kEvents, BatchOf({{"a", "x"}}), "first").replayed);
  CHECK(Stored().at({"a", "x"}).first == 2);

  index.directory().Write({}, [](auto&, Commit& commit) { commit.state().requests = 1'000'000; });
  Event({"b", "y"}, "takes the oldest slot");
  CHECK(Event({"a", "x"}, "second").replayed);
  CHECK_FALSE(Event({"a", "x"}, "first").replayed);
}

TEST_CASE_METHOD(EmptyIndex, "a bad batch stores nothing, and settles no kind") {
  CHECK_THROWS_AS(WriteEntries(index, Kind::kRatings, BatchOf({{"a", "x"}, {"", "y"}})),
                  InputError);
  WriteItems(index, {{.id = "x", .title = "Ex", .tags = {{"new"}}}});
  CHECK_THROWS_AS(WriteDocuments(index, {{.id = "d", .text = "words"}}), UsageError);
  Event({"b", "x"});
  CHECK_THROWS_AS(WriteEntries(index, Kind::kRatings, BatchOf({{"a", "x"}})), UsageError);
  CHECK(Stored() == Cells{{{"b", "x"}, {1, kNoTime}}});

  WriteItems(index, {{.id = "x", .available = false}});
  const Label label = index.directory().View()->ReadLabel(Axis::kColumns, 0).value_or(Label());
  CHECK((label.title == "Ex" && label.tags == std::vector<std::string>{"new"} && !label.available));
}

TEST_CASE_METHOD(EmptyIndex, "a document's terms follow its title and text") {
  WriteDocuments(index, {{.id = "d", .title = "Cats", .text = "running runs Running"}});
  CHECK(Stored() == Cells{{{"d", "cat"}, {1, kNoTime}}, {{"d", "run"}, {3, kNoTime}}});
  CHECK(index.directory().View()->ReadLabel(Axis::kColumns, 1).value_or(Label()).title ==
        "running");
  WriteDocuments(index, {{.id = "d", .title = "Birds"}, {.id = "d", .title = "Dogs"}});
  CHECK(Stored() == Cells{{{"d", "dog"}, {1, kNoTime}}, {{"d", "run"}, {3, kNoTime}}});
  WriteDocuments(index, {{.id = "d", .text = ""}});
  CHECK(Stored() == Cells{{{"d", "dog"}, {1, kNoTime}}});
}

}  // namespace
}  // namespace rankfold
