// The verbs of an index. rankfold/index.py gives them their signatures.
#include "api/index.h"

#include <cmath>
#include <map>

#include "api/build.h"
#include "api/delete.h"
#include "api/evaluate.h"
#include "api/factors.h"
#include "api/info.h"
#include "api/ingest.h"
#include "api/pairs.h"
#include "api/predict.h"
#include "api/recommend.h"
#include "api/search.h"
#include "api/similar.h"
#include "api/write.h"
#include "storage/formats/column_names.h"
#include "storage/formats/in_memory.h"
#include "storage/formats/json_body.h"
#include "tools/python/call.h"
#include "tools/python/convert.h"
#include "tools/python/lists.h"

namespace rankfold {
namespace {

template <NamedEnum T>
T KindNamed(const std::string& name) {
  if (const std::optional<T> kind = EnumFromName<T>(name)) return *kind;
  throw UsageError("the kind is \"{}\", but must be ratings, events, text or matrix", name);
}

// Keeps alive the arrays that its entries borrow.
class Entries {
 public:
  Entries(py::handle rows, py::handle columns, py::handle values, py::handle times,
          const std::string& time_format, py::handle declared_rows, py::handle declared_columns) {
    entries_.rows = ColumnOf(rows, "user");
    entries_.columns = ColumnOf(columns, "item");
    if (!values.is_none()) entries_.values = values_.emplace(values.cast<py::buffer>()).values();
    entries_.times = ParseTimes(ColumnOf(times, "time"), time_format);
    entries_.declared_rows = StringsFrom(declared_rows, "row's id");
    entries_.declared_columns = StringsFrom(declared_columns, "column's id");
  }
  Entries(const Entries&) = delete;
  Entries& operator=(const Entries&) = delete;

  const MemoryEntries& get() const { return entries_; }

 private:
  MemoryColumn ColumnOf(py::handle column, std::string_view noun) {
    if (!py::isinstance<py::buffer>(column)) return {.texts = StringsFrom(column, noun)};
    return {.numbers = numbers_.emplace_back(column.cast<py::buffer>()).values()};
  }

  std::vector<Borrowed<int64_t>> numbers_;
  std::optional<Borrowed<double>> values_;
  MemoryEntries entries_;
};

py::object RankColumnName(const std::string& name, const std::string& role) {
  static const std::map<std::string, Role> kRoles = {
      {"user", Role::kUser},       {"item", Role::kItem},      {"rating", Role::kRating},
      {"count", Role::kCount},     {"type", Role::kEventType}, {"time", Role::kTime},
      {"row", Role::kRow},         {"column", Role::kColumn},  {"value", Role::kValue},
      {"row_name", Role::kRowName}};
  return ToPython(RankName(name, kRoles.at(role)));
}

py::list ReadingOptionNames() {
  const ReadOptions options;
  py::list names;
  ForEachField(options, [&](const auto& /*member*/, const Field& field) {
    names.append(TextOf(field.name));
  });
  return names;
}

class OpenIndex {
 public:
  OpenIndex(const std::string& path, bool create, int threads)
      : index_((create ? IndexDirectory::Create(path) : void(), path)), threads_(threads) {}

  py::object SettledKind() const { return ToPython(index_.directory().View()->state().kind); }

  py::object IngestData(const std::string& kind, py::handle paths, const Entries* entries,
                        const py::dict& keywords) {
    auto options = OptionsFrom<IngestOptions>(keywords);
    if (entries != nullptr) options.entries = &entries->get();
    std::vector<std::string> files;
    for (const py::handle path : paths) files.push_back(path.cast<std::string>());
    return Call([&](const Context& context) {
      return Ingest(index_.directory().root(), KindNamed<IngestKind>(kind), files, options,
                    context);
    });
  }

  py::object AddEntries(const std::string& kind, const Entries& entries, const std::string& key) {
    return Call([&](const Context&) {
      return WriteEntries(index_, KindNamed<Kind>(kind), BatchOf(entries.get()), key);
    });
  }

  py::object AddRecords(bool documents, const std::string& json, const std::string& key) {
    return Call([&](const Context&) {
      return (documents ? WriteDocuments : WriteItems)(index_, ParseRecords(json), key);
    });
  }

  template <class Options, auto kVerb>
  py::object Apply(const py::dict& keywords) {
    const auto options = OptionsFrom<Options>(keywords);
    return Call([&](const Context& context) { return kVerb(index_, options, context); });
  }

  py::object Describe() {
    return Call([&](const Context&) { return Info(index_); });
  }

  py::object EvaluateOn(const Entries* test, const py::dict& keywords) {
    auto options = OptionsFrom<EvaluateOptions>(keywords);
    return Call([&](const Context& context) {
      EntryBatch rows;
      if (test != nullptr) options.test_rows = &(rows = BatchOf(test->get()));
      return Evaluate(index_, options, context);
    });
  }

  py::object RecommendFor(py::handle users, const py::dict& keywords) {
    auto options = OptionsFrom<RecommendOptions>(keywords);
    if (!users.is_none()) options.user_list = StringsFrom(users, "user");
    return List(Recommend, options, options.all || options.user_list || !options.users.empty());
  }

  py::object SimilarTo(py::handle vector, const py::dict& keywords) {
    auto options = OptionsFrom<SimilarOptions>(keywords);
    if (!vector.is_none())
      options.vector_values = Borrowed<double>(vector.cast<py::buffer>()).Copy();
    return List(Similar, options, options.all);
  }

  py::object SearchFor(py::handle texts, const py::dict& keywords) {
    auto options = OptionsFrom<SearchOptions>(keywords);
    if (!texts.is_none()) options.text_list = StringsFrom(texts, "text");
    return List(Search, options, options.text_list || !options.queries.empty());
  }

  py::object PredictOne(const py::dict& keywords) {
    const auto options = OptionsFrom<PredictOptions>(keywords);
    return Call([&](const Context& context) {
      PredictedRating rating;
      Predict(*index_.snapshot(), options, context,
              [&](const PredictedRating& one) { rating = one; });
      return rating;
    });
  }

  // The ratings, their standard deviations, and whether each rests on the model.
  py::tuple PredictMany(py::handle users, py::handle items) {
    const Strings rows = StringsFrom(users, "user");
    const Strings columns = StringsFrom(items, "item");
    std::vector<double> ratings;
    std::vector<double> deviations;
    std::vector<uint8_t> known;
    RunReleased(threads_, [&](const Context& context) {
      for (const PredictedRating& one : PredictPairs(*index_.snapshot(), rows, columns, context)) {
        ratings.push_back(one.rating);
        deviations.push_back(one.stddev.value_or(NAN));
        known.push_back(one.basis == Basis::kModel ? 1 : 0);
      }
    });
    return py::make_tuple(BlockOf(std::move(ratings)), BlockOf(std::move(deviations)),
                          BlockOf(std::move(known)));
  }

  py::object Scores(py::handle users, py::handle items) {
    const Strings rows = StringsFrom(users, "user");
    const Strings columns = StringsFrom(items, "item");
    return BlockOf(Released(threads_, [&](const Context& context) {
      return ScorePairs(*index_.snapshot(), rows, columns, context);
    }));
  }

  // The row ids, the column ids, and (name, values, rows, width) for each array.
  py::tuple ReadAllFactors() {
    std::shared_ptr<const Snapshot> snapshot;
    Factors factors;
    std::vector<std::vector<double>> values;
    RunReleased(threads_, [&](const Context&) {
      snapshot = index_.snapshot();
      factors = ReadFactors(*snapshot);
      for (const FactorArray& array : factors.arrays) {
        const size_t width = array.width.value_or(1);
        const std::span<double> all = values.emplace_back(array.rows * width);
        for (size_t i = 0; i < array.rows; ++i) array.read(i, all.subspan(i * width, width));
      }
    });
    py::list arrays;
    for (size_t i = 0; i < values.size(); ++i) {
      const FactorArray& array = factors.arrays[i];
      arrays.append(py::make_tuple(array.name, BlockOf(std::move(values[i])), array.rows,
                                   ToPython(array.width)));
    }
    return py::make_tuple(ToPython(factors.row_ids), ToPython(factors.column_ids), arrays);
  }

 private:
  py::object Call(const auto& work) { return ToPython(Released(threads_, work)); }

  template <class Options>
  py::object List(void (*verb)(const Snapshot&, const Options&, const Context&, const AnswerSink&),
                  const Options& options, bool is_batch) {
    if (!is_batch) {
      return Call([&](const Context& context) {
        Answer only;
        verb(*index_.snapshot(), options, context, [&](const Answer& answer) { only = answer; });
        return only;
      });
    }
    if (options.list.explain) throw UsageError("explain is for one query at a time");
    ListCollector lists;
    RunReleased(threads_, [&](const Context& context) {
      verb(*index_.snapshot(), options, context, [&](const Answer& answer) { lists.Add(answer); });
    });
    return lists.Finish();
  }

  Index index_;
  int threads_;
};

}  // namespace

void BindIndex(py::module_& module) {
  module.def("rank_column_name", RankColumnName);
  module.attr("reading_options") = ReadingOptionNames();
  py::class_<Entries>(module, "Entries")
      .def(py::init<py::handle, py::handle, py::handle, py::handle, const std::string&, py::handle,
                    py::handle>());
  py::class_<OpenIndex>(module, "Index")
      .def(py::init<const std::string&, bool, int>())
      .def("kind", &OpenIndex::SettledKind)
      .def("ingest", &OpenIndex::IngestData)
      .def("add_entries", &OpenIndex::AddEntries)
      .def("add_records", &OpenIndex::AddRecords)
      .def("delete", &OpenIndex::Apply<DeleteOptions, Delete>)
      .def("build", &OpenIndex::Apply<BuildOptions, Build>)
      .def("info", &OpenIndex::Describe)
      .def("evaluate", &OpenIndex::EvaluateOn)
      .def("recommend", &OpenIndex::RecommendFor)
      .def("similar", &OpenIndex::SimilarTo)
      .def("search", &OpenIndex::SearchFor)
      .def("predict", &OpenIndex::PredictOne)
      .def("predict_many", &OpenIndex::PredictMany)
      .def("scores", &OpenIndex::Scores)
      .def("factors", &OpenIndex::ReadAllFactors);
}

}  // namespace rankfold
