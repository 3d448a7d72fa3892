#include "storage/formats/interactions.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>

#include "storage/formats/record_columns.h"
#include "storage/formats/times.h"

namespace rankfold {
namespace {

bool LooksLikeTime(std::string_view cell) {
  constexpr double kYear1980 = 315'532'800;
  return LooksLikeDate(cell) || ParseNumber(cell, kDecimalPoint).value_or(0) >= kYear1980;
}

bool IsSha1(std::string_view cell) {
  return cell.size() == 40 && std::all_of(cell.begin(), cell.end(), absl::ascii_isxdigit);
}

bool HasDigit(std::string_view cell) {
  return std::any_of(cell.begin(), cell.end(), absl::ascii_isdigit);
}

// Where the columns of a file without a header lie, from 1.
struct Positions {
  size_t item = 2;
  size_t value = 3;
  size_t time = 4;
};

Positions FindPositions(const Table& table) {
  if (table.delimiter() != "\t") return {};
  // Last.fm 360K: user, artist's id (often empty), artist, plays.
  if (table.names().size() == 4 && table.Mostly(0, IsSha1) && !table.Mostly(2, LooksLikeNumber)) {
    return {.item = 3, .value = 4, .time = 0};
  }
  // Last.fm 1K: user, time, artist's id, artist, track's id, track.
  if (table.names().size() == 6 && table.Mostly(1, LooksLikeDate)) {
    return {.item = 4, .value = 0, .time = 2};
  }
  return {};
}

class EventWeights {
 public:
  explicit EventWeights(const std::vector<std::string>& flags) {
    for (const std::string& flag : flags) {
      const size_t equals = flag.rfind('=');
      std::optional<double> weight;
      if (equals != std::string::npos) weight = ParseNumber(flag.substr(equals + 1), kDecimalPoint);
      if (!weight) {
        throw UsageError("--event-weight {} is not TYPE=WEIGHT, such as view=0.1", Excerpt(flag));
      }
      weights_[absl::AsciiStrToLower(flag.substr(0, equals))] = *weight;
    }
  }

  bool empty() const { return weights_.empty(); }

  [[gnu::noinline]] double Of(std::string_view type) {
    lower_case_ = type;
    absl::AsciiStrToLower(&lower_case_);
    const auto found = weights_.find(lower_case_);
    if (found != weights_.end()) return found->second;
    throw InputError("the event type {} has no --event-weight: give it one, or 0 to leave it out",
                     Excerpt(type));
  }

 private:
  absl::flat_hash_map<std::string, double> weights_;
  std::string lower_case_;
};

class InteractionReader {
 public:
  InteractionReader(Source& source, Table& table, std::optional<Kind> kind,
                    const ReadOptions& options, EntryWriter& writer)
      : source_(source),
        table_(table),
        kind_(kind),
        options_(options),
        writer_(writer),
        user_noun_(Noun(kind.value_or(Kind::kEvents), Axis::kRows)),
        item_noun_(Noun(kind.value_or(Kind::kEvents), Axis::kColumns)),
        times_(options.time_format),
        weights_(options.event_weight) {}

  void Read() {
    if (IsExport()) {
      user_ = table_.Key(std::string(user_noun_));
      item_ = table_.Key(std::string(item_noun_));
      if (kind_) value_ = table_.Key("value");
      if (kind_) time_ = table_.Key("time");
    } else {
      ChooseColumns();
    }
    if (table_.is_json()) {
      record_ = table_.Key("record");
      record_columns_ = {table_.Key("id"), table_.Key("title"), table_.Key("text"),
                         table_.Key("tags"), table_.Key("available")};
    }
    if (value_) PrepareValues(*value_);
    if (time_) PrepareTimes(*time_);
    source_.ForEachRow([&] { return ReadRows(), false; });
  }

 private:
  // A row takes a few nanoseconds, so calls would count.
  [[gnu::flatten]] void ReadRows() {
    const size_t user = user_.value_or(0);
    const size_t item = item_.value_or(0);
    while (table_.Next()) ReadRow(table_.Cell(user), table_.Cell(item));
  }

  static bool NamesRecord(std::string_view cell) {
    return cell == "row" || cell == "column" || cell == "item";
  }

  bool IsExport() const {
    const Column record = table_.is_json() ? table_.Find("record") : std::nullopt;
    return record && table_.Mostly(*record, NamesRecord);
  }

  void ChooseColumns() {
    const bool matrix = kind_ == Kind::kMatrix;
    const Positions at = FindPositions(table_);
    std::vector<Wanted> wanted = {
        {&user_, "user", matrix ? Role::kRow : Role::kUser, options_.user_column, 1, true},
        {&item_, "item", matrix ? Role::kColumn : Role::kItem, options_.item_column, at.item,
         true}};
    if (kind_) {
      const Role role = kind_ == Kind::kEvents ? Role::kCount : Role::kRating;
      wanted.push_back({&value_, "value", matrix ? Role::kValue : role, options_.value_column,
                        at.value, kind_ != Kind::kEvents});
    }
    if (kind_ && !matrix) {
      wanted.push_back({&time_, "time", Role::kTime, options_.time_column, at.time});
    }
    if (!weights_.empty()) {
      wanted.push_back({&type_, "type", Role::kEventType, options_.type_column, 0, true});
    }
    table_.Choose(wanted);
    if (kind_ == Kind::kEvents) NoticeUnusedColumns();
    if (!table_.has_header() && !options_.table.header.has_value()) NoticeUnknownHeader();
  }

  // Over columns of text, only this tells unknown names from ids: they are words that never recur.
  void NoticeUnknownHeader() const {
    const std::vector<std::string_view> users = table_.Sample(user_.value_or(0));
    const std::vector<std::string_view> items = table_.Sample(item_.value_or(0));
    const auto recurs = [&](size_t row) {
      return std::count(users.begin(), users.end(), users[row]) > 1 ||
             std::count(items.begin(), items.end(), items[row]) > 1;
    };
    const size_t rows = std::min(users.size(), items.size());
    if (rows < 3 || HasDigit(users[0]) || HasDigit(items[0]) || recurs(0)) return;
    size_t recurring = 0;
    for (size_t row = 1; row < rows; ++row) recurring += recurs(row) ? 1 : 0;
    if (3 * recurring < 2 * (rows - 1)) return;
    source_.Notice(fmt::format(
        "its first row, {} and {}, is read as data but may be a header: if it is, give --header "
        "with --user-column and --item-column",
        Excerpt(users[0]), Excerpt(items[0])));
  }

  void NoticeUnusedColumns() const {
    constexpr size_t kLookedAt = 100;
    const std::span<const std::string> unused = source_.summary().unused_columns;
    for (const std::string& name : unused.first(std::min(unused.size(), kLookedAt))) {
      const Column column = table_.Find(name);
      if (RankName(name, Role::kEventType) && !type_) {
        source_.Notice(
            fmt::format("every {} counts the same; --event-weight sets them apart", Excerpt(name)));
      } else if (!table_.Chose(value_) && options_.value_column.empty() && column &&
                 table_.Mostly(*column, LooksLikeNumber)) {
        return source_.Notice(fmt::format(
            "each row counts 1; --value-column takes a column such as {}", Excerpt(name)));
      }
    }
  }

  void PrepareValues(size_t column) {
    style_ = table_.StyleOf(column);
    if (table_.has_header() || !options_.value_column.empty()) return;
    if (!table_.Mostly(column, LooksLikeTime)) return;
    throw FileError(
        "column {0} holds times where a value belongs: give --time-column {0}, or else "
        "--value-column {0}",
        column + 1);
  }

  void PrepareTimes(size_t column) {
    const std::vector<std::string_view> sample = table_.Sample(column);
    times_.Learn(sample);
    if (times_.needs_order()) {
      source_.LookAhead([&](Source& ahead) {
        Table table(ahead, NamesInFlags(options_));
        ahead.ForEachRow([&] {
          if (column >= table.names().size() || !table.Next()) return false;
          times_.LearnOrder(table.Cell(column));
          return times_.needs_order();
        });
      });
    }
    FindClock(column);
    if (!sample.empty()) source_.summary().time_format = times_.Describe();
  }

  // Spreadsheets often keep the time of day in a column of its own.
  void FindClock(size_t dates) {
    const auto has_clock = [](std::string_view cell) {
      return cell.find(':') != std::string::npos;
    };
    const Column clock = table_.Find("time");
    if (!clock || !options_.time_column.empty() ||
        options_.time_format.find('%') != std::string::npos)
      return;
    if (!table_.Mostly(*clock, has_clock) || table_.Mostly(*clock, LooksLikeDate) ||
        table_.Mostly(dates, has_clock) || table_.Mostly(dates, LooksLikeNumber) ||
        !table_.Mostly(dates, LooksLikeDate)) {
      return;
    }
    clock_ = clock;
    std::erase(source_.summary().unused_columns, table_.names()[*clock]);
    source_.summary().columns.push_back("time of day=" + table_.names()[*clock]);
  }

  Time ReadTime(std::string_view date) {
    if (!clock_ || date.empty() || table_.Cell(*clock_).empty()) return times_.Parse(date);
    return times_.Parse(date_and_clock_.assign(date).append(" ").append(table_.Cell(*clock_)));
  }

  void ReadRow(std::string_view user, std::string_view item) {
    if (record_ && user.empty() && NamesRecord(table_.Cell(*record_))) {
      return ReadRecord(table_.Cell(*record_));
    }
    CheckIdLength(user, user_noun_);
    CheckIdLength(item, item_noun_);
    double value = 1;
    if (value_ && (kind_ != Kind::kEvents || !table_.Cell(*value_).empty())) {
      value = RequireNumber(table_.Cell(*value_), "value", style_);
    }
    const Time time = time_ ? ReadTime(table_.Cell(*time_)) : kNoTime;
    if (type_) {
      const double weight = weights_.Of(table_.Cell(*type_));
      if (weight == 0) return;
      value *= weight;
      if (!std::isfinite(value)) throw InputError("the value times its weight is too large");
    }
    writer_.Add(user, item, value, time, table_.cells_are_padded());
  }

  // A line of an exported index that is no entry.
  [[gnu::noinline]] void ReadRecord(std::string_view type) {
    Record record = record_columns_.Read(table_);
    Validate(record);
    if (!kind_) return;
    if (type == "item") return writer_.AddItem(std::move(record));
    writer_.Declare(type == "row" ? Axis::kRows : Axis::kColumns, record.id);
  }

  Source& source_;
  Table& table_;
  std::optional<Kind> kind_;
  const ReadOptions& options_;
  EntryWriter& writer_;
  std::string_view user_noun_;
  std::string_view item_noun_;
  TimeParser times_;
  EventWeights weights_;
  NumberStyle style_;
  Column user_;
  Column item_;
  Column value_;
  Column time_;
  Column clock_;
  std::string date_and_clock_;
  Column type_;
  Column record_;
  RecordColumns record_columns_;
};

std::optional<std::string_view> NetflixFilm(std::string_view line) {
  line = TakeWord(line);
  if (!line.ends_with(':')) return std::nullopt;
  line.remove_suffix(1);
  return ParseInteger<uint64_t>(line) ? std::optional(line) : std::nullopt;
}

std::string_view TakeUpToComma(std::string_view& text) {
  const std::string_view cell = text.substr(0, text.find(','));
  text.remove_prefix(std::min(cell.size() + 1, text.size()));
  return Unquote(cell);
}

}  // namespace

std::vector<std::string> NamesInFlags(const ReadOptions& options) {
  std::vector<std::string> names = {options.user_column,  options.item_column, options.value_column,
                                    options.time_column,  options.type_column, options.id_column,
                                    options.title_column, options.text_column, options.tags_column};
  std::erase_if(names, [](const std::string& name) {
    return name.empty() || name == "none" || ParseInteger<size_t>(name);
  });
  return names;
}

void ReadInteractions(Source& source, Table& table, std::optional<Kind> kind,
                      const ReadOptions& options, EntryWriter& writer) {
  InteractionReader(source, table, kind, options, writer).Read();
}

bool StartsLikeNetflix(std::string_view text) { return NetflixFilm(TakeLine(text)).has_value(); }

void ReadNetflix(Source& source, std::optional<Kind> kind, EntryWriter& writer) {
  source.summary().format = "netflix prize";
  const TimeParser times;
  std::string film;
  source.ForEachRow([&] {
    std::string_view line;
    if (!source.NextLine(line)) return false;
    if (const std::optional<std::string_view> next = NetflixFilm(line)) {
      film = *next;
    } else if (!Unquote(line).empty()) {
      const std::string_view user = TakeUpToComma(line);
      if (!ParseInteger<uint64_t>(user)) throw InputError("{} is not a user", Excerpt(user));
      CheckIdLength(user, "user");
      CheckIdLength(film, "film");
      const double rating = kind ? RequireNumber(TakeUpToComma(line), "rating") : 1;
      writer.Add(user, film, rating, kind ? times.Parse(Unquote(line)) : kNoTime);
    }
    return true;
  });
}

}  // namespace rankfold
