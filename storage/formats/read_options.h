// The options that say how to read a file. Each default works out the answer from the file.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/fields.h"

namespace rankfold {

enum class DecimalMark { kPoint, kComma };
constexpr std::array<std::string_view, 2> EnumNames(DecimalMark /*unused*/) {
  return {"point", "comma"};
}

// For any file of rows.
struct TableOptions {
  std::string delimiter;
  std::string encoding = "UTF-8";
  std::optional<bool> header;
  std::optional<DecimalMark> decimal;
  bool skip_bad_rows = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.delimiter, {.name = "delimiter",
                           .help = "what separates columns, such as ';', '::', tab or space",
                           .value = "TEXT"});
    visit(self.encoding, {.name = "encoding",
                          .help = "the file's encoding, such as windows-1252 or UTF-16",
                          .value = "NAME"});
    visit(self.header, {.name = "header", .help = "whether the first row names the columns"});
    visit(self.decimal, {.name = "decimal", .help = "the decimal mark, which settles 1,234"});
    visit(self.skip_bad_rows,
          {.name = "skip_bad_rows", .help = "count and leave out malformed rows, and go on"});
  }
};

// A column is given by its name in the header, by its position from 1, or as "none".
struct ReadOptions {
  TableOptions table;
  std::string user_column;
  std::string item_column;
  std::string value_column;
  std::string time_column;
  std::string type_column;
  std::vector<std::string> event_weight;
  std::string time_format;
  std::string id_column;
  std::string title_column;
  std::string text_column;
  std::string tags_column;
  bool lines = false;
  std::string id_prefix;
  std::vector<std::string> include;
  std::vector<std::string> ignore;

  static void Fields(auto& self, auto&& visit) {
    const auto column = [&](auto& member, std::string_view name, std::string_view help) {
      visit(member, {.name = name, .help = help, .value = "COLUMN"});
    };
    column(self.user_column, "user_column", "the column of users: a name, or a position from 1");
    column(self.item_column, "item_column", "the column of items");
    column(self.value_column, "value_column", "the column of ratings or counts, or none");
    column(self.time_column, "time_column", "the column of times, or none");
    column(self.type_column, "type_column", "the column that says what kind of event a row is");
    visit(self.event_weight, {.name = "event_weight",
                              .help = "what one kind of event counts for, such as view=0.1",
                              .value = "TYPE=WEIGHT"});
    visit(self.time_format,
          {.name = "time_format",
           .help = "seconds, milliseconds, dmy, mdy, excel, or a pattern such as %d/%m/%Y",
           .value = "FORMAT"});
    column(self.id_column, "id_column", "the column that names an item, document or matrix row");
    column(self.title_column, "title_column", "the column of titles");
    column(self.text_column, "text_column", "the column of document texts");
    column(self.tags_column, "tags_column", "the column of tags");
    TableOptions::Fields(self.table, visit);
    visit(self.lines, {.name = "lines", .help = "each line of the file is a document"});
    visit(self.id_prefix,
          {.name = "id_prefix", .help = "put this before every document id", .value = "TEXT"});
    visit(self.include, {.name = "include",
                         .help = "in a folder, read only files that match, such as '*.md'",
                         .value = "PATTERN"});
    visit(self.ignore, {.name = "ignore",
                        .help = "in a folder, leave out files and folders that match",
                        .value = "PATTERN"});
  }
};

}  // namespace rankfold
