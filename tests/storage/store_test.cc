#include <catch2/catch.hpp>
#include <fcntl.h>

#include <atomic>
#include <future>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "engine/base/error.h"
#include "storage/database.h"
#include "storage/index_directory.h"
#include "storage/layout.h"
#include "storage/transaction.h"
#include "storage/verify.h"
#include "storage/writer.h"
#include "tests/storage/scratch.h"

namespace rankfold {
namespace {

using std::chrono::milliseconds;

std::unique_ptr<IndexDirectory> NewIndex(const std::string& path, const OpenOptions& options = {}) {
  IndexDirectory::Create(path);
  return IndexDirectory::Open(path, options);
}

void AddEvent(IndexDirectory& index, const std::string& user, const std::string& item) {
  const Context context;
  index.Write(context, [&](const StoreView& view, Commit& commit) {
    Transaction transaction(view, commit, "test", {.kind = Kind::kEvents, .blind = true}, context);
    EntryBatch batch{.values = {1}};
    batch.rows.Add(user);
    batch.columns.Add(item);
    transaction.BeginSource();
    transaction.Add(batch);
    transaction.Finish();
  });
}

double TotalOf(const StoreView& view, const std::string& user) {
  double total = 0;
  if (const std::optional<Number> row = view.Find(Axis::kRows, user)) {
    for (const Entry& entry : view.ReadRow(*row)) total += entry.value;
  }
  return total;
}

ArrayTable CountingModel(uint32_t first, size_t count = 100000) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return {{"empty", {}},
          {"name", Array<char>::Own(std::string("odd")).As<std::byte>()},
          {"numbers", Array<uint32_t>::Own(std::move(numbers)).As<std::byte>()}};
}

void PublishCounting(IndexDirectory& index, uint32_t first) {
  const File lock = index.LockBuild({});
  index.Publish(CountingModel(first), index.View()->revision());
}

Array<uint32_t> NumbersOf(const StoreView& view) {
  return view.MapModel().at("numbers").As<uint32_t>();
}

TEST_CASE("a part holds every entry exactly, in the narrowest layout") {
  const auto [entry, bytes] = GENERATE(table<Entry, size_t>({{{65535, 1}, 2},
                                                             {{65536, 1}, 4},
                                                             {{1, 0}, 3},
                                                             {{1, 255}, 3},
                                                             {{1, 256}, 6},
                                                             {{1, -1}, 6},
                                                             {{1, 0.05}, 10},
                                                             {{1, 1e300}, 10},
                                                             {{1, 1e-300}, 10},
                                                             {{1, 1, -5}, 10}}));
  std::string packed;
  PackPart(Rule::kCombined, {&entry, 1}, packed);
  CHECK(packed.size() == 6 + bytes);
  std::vector<Entry> entries;
  RowCombiner().Combine(packed, entries);
  CHECK(entries == std::vector{entry});
  packed.pop_back();
  CHECK_THROWS_AS(RowCombiner().Combine(packed, entries), CorruptionError);
}

TEST_CASE("parts that a write-ahead log may hold are read as the manual specifies them") {
  using namespace std::string_literals;
  const std::string time = "\x09\0\0\0\0\0\0\0"s;
  const std::string stored = "\x00\x0a\1\0\0\0\7\0\x64"s + time;  // column 7 is 100 at time 9
  const std::string rest = "\x0a\1\0\0\0\7\0\2"s + time;          // and then 2
  const auto value_after = [&](const std::string& rules) {
    std::string packed = stored;
    for (const char rule : rules) packed += rule + rest;
    std::vector<Entry> entries;
    RowCombiner().Combine(packed, entries);
    REQUIRE(entries.size() == 1);
    CHECK((entries[0].column == 7 && entries[0].time == 9));
    return entries[0].value;
  };
  CHECK(value_after("\x01\x81") == 2);
  CHECK(value_after("\x02\x02") == 2);
  CHECK(value_after("\x02\x82") == 4);
  CHECK(value_after("\x03\x03") == 104);
  CHECK(value_after("\x04\x84") == 4);
}

TEST_CASE("keys sort as std::sort has them") {
  std::mt19937 random(1);
  std::vector<uint64_t> scratch;
  for (const size_t size : {0, 1, 23, 24, 300, 5000}) {
    for (const int shift : {0, 9, 20, 31}) {
      std::vector<uint64_t> keys(size);
      for (size_t i = 0; i < size; ++i) keys[i] = SortKey(random() >> shift, i);
      std::vector<uint64_t> expected = keys;
      std::sort(expected.begin(), expected.end());
      SortKeys(keys, scratch);
      REQUIRE(keys == expected);
    }
  }
}

TEST_CASE("ids of every length get the indices of their arrival") {
  std::mt19937 random(2);
  IdTable table;
  std::map<std::string, uint32_t> expected;
  Strings ids;
  for (int i = 0; i < 20000; ++i) {
    std::string id(1 + random() % 12, '\0');
    for (char& c : id) c = "\0a\xff"[random() % 3];
    // Runs of small numbers are looked up by value, and 007 is still not 7.
    if (i % 4000 > 1000 && random() % 9 > 0) {
      id = std::string(random() % 9 == 0 ? 2 : 0, '0') + std::to_string(random() % 3000);
    }
    expected.try_emplace(id, expected.size());
    ids.Add(id);
  }
  std::vector<uint32_t> indices;
  table.InternAll(ids, indices);
  size_t wrong = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    wrong += indices[i] != expected[std::string(ids[i])] || table.Intern(ids[i]) != indices[i];
  }
  CHECK(wrong == 0);
  CHECK(table.size() == expected.size());
}

TEST_CASE("unsorted entries that spill in several runs all arrive") {
  constexpr size_t kUsers = 3000;
  constexpr size_t kItems = 400;
  const ScratchFolder scratch;
  const auto index = NewIndex(scratch / "index");
  const Context context;
  std::mt19937 random(3);
  std::vector<double> expected(kUsers * kItems);
  index->Write(context, [&](const StoreView& view, Commit& commit) {
    Transaction transaction(view, commit, "test", {.kind = Kind::kEvents}, context);
    transaction.BeginSource();
    for (int round = 0; round < 50; ++round) {
      EntryBatch batch;
      for (int i = 0; i < 50000; ++i) {
        const size_t cell = random() % expected.size();
        batch.rows.Add(std::to_string(cell / kItems));
        batch.columns.Add(std::to_string(cell % kItems));
        batch.values.push_back(round % 7 == 3 ? 2.5 : 1);
        // Within one source, events at the same time add up, whichever runs they fall in.
        if (round % 5 == 1) batch.times.push_back(1000);
        expected[cell] += batch.values.back();
      }
      transaction.Add(batch);
    }
    transaction.Finish();
  });
  const Dataset data = index->View()->Load(context);
  std::vector<double> loaded(expected.size());
  for (size_t i = 0; i < data.rows.size(); ++i) {
    const SparseRow<double> row = data.matrix.Row(i);
    REQUIRE(std::is_sorted(row.indices.begin(), row.indices.end()));
    for (size_t j = 0; j < row.size(); ++j) {
      loaded[std::stoi(std::string(data.rows.ids[i])) * kItems +
             std::stoi(std::string(data.columns.ids[row.indices[j]]))] = row.values[j];
    }
  }
  CHECK((loaded == expected));
  CHECK(ListFolder(TemporaryFolder(index->root())).empty());
}

TEST_CASE("a view stays as it was, and is the same pointer until something is committed") {
  const ScratchFolder scratch;
  auto writer = NewIndex(scratch / "index");
  const auto reader = IndexDirectory::Open(scratch / "index", {.read_only = true});
  AddEvent(*writer, "a", "x");
  const auto own = writer->View();
  const auto other = reader->View();
  CHECK(reader->View() == other);
  CHECK(writer->View() == own);
  AddEvent(*writer, "a", "x");
  CHECK(TotalOf(*reader->View(), "a") == 2);
  CHECK_THROWS_AS(AddEvent(*reader, "a", "x"), StateError);

  writer->Scrub(0, {});
  writer.reset();
  CHECK(TotalOf(*own, "a") == 1);
  CHECK(TotalOf(*other, "a") == 1);
}

TEST_CASE("holders hand the lease back and forth, and a reader never misses a commit") {
  const ScratchFolder scratch;
  IndexDirectory::Create(scratch / "index");
  std::atomic<int> acknowledged = 0;
  std::atomic<bool> done = false;
  const auto write = [&](IndexDirectory* index) {
    for (int i = 0; i < 40; ++i, ++acknowledged) {
      AddEvent(*index, "a", std::to_string(i % 3));
      std::this_thread::sleep_for(milliseconds(2));
    }
  };
  auto missed = std::async(std::launch::async, [&] {
    const auto index = IndexDirectory::Open(scratch / "index");
    int count = 0;
    for (; !done; std::this_thread::sleep_for(milliseconds(1))) {
      const int promised = acknowledged;
      count += TotalOf(*index->View(), "a") < promised ? 1 : 0;
    }
    return count;
  });
  const std::array holders = {IndexDirectory::Open(scratch / "index"),
                              IndexDirectory::Open(scratch / "./index/")};
  std::vector<std::future<void>> writers(4);
  for (size_t i = 0; i < writers.size(); ++i) {
    writers[i] = std::async(std::launch::async, write, holders[i % 2].get());
  }
  for (auto& writer : writers) CHECK_NOTHROW(writer.get());
  done = true;
  CHECK(missed.get() == 0);
  CHECK(TotalOf(*holders[0]->View(), "a") == 160);
  CHECK(VerifyIndex(scratch / "index", {}).revision == 160);
}

TEST_CASE("a write gives up on a busy index after its patience") {
  const ScratchFolder scratch;
  const auto index = NewIndex(scratch / "index", {.patience = milliseconds(30)});
  IndexDirectory::Open(scratch / "index")->Write({}, [&](const StoreView&, Commit&) {
    CHECK_THROWS_AS(AddEvent(*index, "a", "x"), BusyError);
  });
  AddEvent(*index, "a", "x");
  CHECK(TotalOf(*index->View(), "a") == 1);
  const File lock = index->LockBuild({});
  CHECK_THROWS_AS(index->LockBuild({}), BusyError);
}

TEST_CASE("an index that was replaced under its holder is left alone") {
  const ScratchFolder scratch;
  auto old = NewIndex(scratch / "index");
  AddEvent(*old, "a", "x");
  std::filesystem::remove_all(scratch / "index");
  AddEvent(*NewIndex(scratch / "index"), "b", "y");
  CHECK_THROWS_AS(AddEvent(*old, "a", "x"), StateError);
  old.reset();
  CHECK(VerifyIndex(scratch / "index", {}).revision == 1);
}

TEST_CASE("two models are kept, with the log since the older") {
  const ScratchFolder scratch;
  const auto index = NewIndex(scratch / "index");
  CHECK_THROWS_AS(index->View()->MapModel(), StateError);
  AddEvent(*index, "a", "x");
  PublishCounting(*index, 1);
  const auto first = IndexDirectory::Open(scratch / "index")->View();
  AddEvent(*index, "b", "x");
  {
    const File lock = index->LockBuild({});
    const uint64_t revision = index->View()->revision();
    AddEvent(*index, "during", "y");
    index->Publish(CountingModel(2), revision);
  }
  PublishCounting(*index, 3);
  CHECK(ListFolder(ModelFolder(index->root())).size() == 2);
  CHECK(NumbersOf(*first)[0] == 1);
  CHECK(NumbersOf(*index->View())[99999] == 100002);
  CHECK_THROWS_AS(index->View()->TouchedSince(first->model()->revision), StateError);

  const ModelRecord model = index->Rollback({});
  CHECK(NumbersOf(*index->View())[0] == 2);
  const Touched touched = index->View()->TouchedSince(model.revision);
  CHECK(touched.rows == std::vector{index->View()->Find(Axis::kRows, "during").value_or(99)});
  CHECK(touched.columns == std::vector{index->View()->Find(Axis::kColumns, "y").value_or(99)});
  CHECK_THROWS_AS(index->Rollback({}), StateError);
}

TEST_CASE("a damaged block of a model is found when it is first read") {
  const ScratchFolder scratch;
  const auto index = NewIndex(scratch / "index");
  PublishCounting(*index, 0);
  const auto view = index->View();
  CHECK(view->MapModel().at("empty").empty());
  CHECK(reinterpret_cast<uintptr_t>(NumbersOf(*view).Read().data()) % 64 == 0);
  File(ModelFolder(index->root()) + "/" + view->model()->name, O_WRONLY).Write(200000, "\xff");
  const Array<uint32_t> numbers = NumbersOf(*view);
  CHECK(numbers[10] == 10);
  CHECK(numbers[99999] == 99999);
  CHECK_THROWS_AS(numbers[50000], CorruptionError);
  CHECK_THROWS_AS(numbers.Read(), CorruptionError);
  CHECK_THROWS_AS(view->MapModel(/*verify_all=*/true), CorruptionError);

  PublishCounting(*index, 1);
  CHECK(VerifyIndex(scratch / "index", {}).models.size() == 1);
}

TEST_CASE("damage to the write-ahead log of a killed writer is never taken for its end") {
  const ScratchFolder scratch;
  const auto index = NewIndex(scratch / "index");
  for (int i = 0; i < 3; ++i) AddEvent(*index, "a", "x");
  index->writer().Pause({}, [&](const StoreView&, Database& database) {
    database.AwaitCompactions();  // which remove files
    std::filesystem::copy(scratch / "index", scratch / "killed",
                          std::filesystem::copy_options::recursive);
  });
  CHECK(TotalOf(*IndexDirectory::Open(scratch / "killed")->View(), "a") == 3);
  for (const std::string& name : ListFolder(scratch / "killed/store")) {
    if (!name.ends_with(".log")) continue;
    const File log(scratch / "killed/store/" + name, O_RDWR);
    const std::string bytes = log.ReadAll();
    for (size_t at = 0; at < bytes.size(); at += at < 8 ? 1 : 37) {
      log.Write(at, std::string(1, static_cast<char>(bytes[at] ^ 0x10)));
      CHECK_THROWS_AS(IndexDirectory::Open(scratch / "killed"), CorruptionError);
      log.Write(0, bytes);
    }
  }
}

}  // namespace
}  // namespace rankfold
