#include "storage/formats/markup.h"

#include <absl/strings/ascii.h>
#include <libxml/HTMLparser.h>
#include <libxml/parserInternals.h>
#include <md4c-html.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "storage/formats/record_columns.h"

namespace rankfold {
namespace {

bool IsOneOf(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    if (TakeWord(words) == word) return true;
  }
  return false;
}

std::string_view ViewOf(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

// Text with one space between words and one line end between blocks.
class Prose {
 public:
  void Append(std::string_view text) {
    for (const char c : text) {
      if (absl::ascii_isspace(c)) {
        if (pending_ == 0) pending_ = ' ';
        continue;
      }
      if (pending_ != 0 && !text_.empty()) text_ += pending_;
      pending_ = 0;
      text_ += c;
    }
  }
  void EndBlock() { pending_ = '\n'; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  char pending_ = 0;
};

// Follows the parser's events, so that no tree is built.
class PageReader {
 public:
  Record Read(std::string_view html) {
    if (html.empty()) return {.text = ""};
    const std::unique_ptr<htmlParserCtxt, decltype(&htmlFreeParserCtxt)> parser(
        htmlCreateMemoryParserCtxt(html.data(), static_cast<int>(html.size())), htmlFreeParserCtxt);
    if (!parser) throw std::bad_alloc();
    parser_ = parser.get();
    htmlCtxtUseOptions(parser_, HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                                    HTML_PARSE_IGNORE_ENC);
    xmlSwitchEncoding(parser_, XML_CHAR_ENCODING_UTF8);
    parser_->encoding = xmlCharStrdup("UTF-8");
    *parser_->sax = {.startElement = OnStart, .endElement = OnEnd, .characters = OnText};
    parser_->sax->ignorableWhitespace = OnText;
    parser_->userData = this;
    htmlParseDocument(parser_);
    if (too_deep_)
      throw InputError("the HTML is nested deeper than the limit of {}", kMaxHtmlDepth);
    record_.text = body_.text();
    const std::string& title = title_.text().empty() ? heading_.text() : title_.text();
    if (!title.empty()) record_.title = title;
    return std::move(record_);
  }

 private:
  // What holds within an element.
  struct Scope {
    bool unread = false;
    bool in_title = false;
    bool in_heading = false;
    bool in_article = false;
  };

  static std::string_view Attribute(const xmlChar** attributes, std::string_view name) {
    for (; attributes != nullptr && attributes[0] != nullptr; attributes += 2) {
      if (ViewOf(attributes[0]) == name) return attributes[1] ? ViewOf(attributes[1]) : name;
    }
    return {};
  }

  static bool IsMenu(std::string_view tag, const xmlChar** attributes, bool in_article) {
    if (IsOneOf(tag, "nav menu select button") || (!in_article && IsOneOf(tag, "footer aside")) ||
        IsOneOf(Attribute(attributes, "role"), "navigation menu menubar search contentinfo")) {
      return true;
    }
    if (!IsOneOf(tag, "div ul ol header table a")) return false;
    for (std::string_view names : {Attribute(attributes, "class"), Attribute(attributes, "id")}) {
      while (!names.empty()) {
        if (IsOneOf(TakeWord(names),
                    "nav navbar navigation menu main-menu sidebar breadcrumb breadcrumbs footer "
                    "headerlink")) {
          return true;
        }
      }
    }
    return false;
  }

  void Separate(std::string_view tag) {
    if (IsOneOf(tag, "a b i u s em strong span code sub sup mark small abbr del ins font tt wbr")) {
      return;
    }
    body_.EndBlock();
    heading_.Append(" ");
  }

  static void OnStart(void* self, const xmlChar* name, const xmlChar** attributes) {
    PageReader& reader = *static_cast<PageReader*>(self);
    const std::string_view tag = ViewOf(name);
    Scope scope = reader.scopes_.back();
    scope.unread = scope.unread || IsOneOf(tag, "script style template noscript svg iframe") ||
                   Attribute(attributes, "hidden") == "hidden" ||
                   IsMenu(tag, attributes, scope.in_article);
    scope.in_title |= tag == "title";
    scope.in_heading |= reader.heading_.text().empty() && IsOneOf(tag, "h1 h2 h3 h4 h5 h6");
    scope.in_article |= tag == "article" || tag == "main";
    reader.scopes_.push_back(scope);
    reader.Separate(tag);
    if (tag == "meta" && SameName(Attribute(attributes, "name"), "keywords")) {
      reader.record_.tags = SplitTags(Attribute(attributes, "content"));
    }
    if (reader.scopes_.size() > kMaxHtmlDepth) {
      reader.too_deep_ = true;
      xmlStopParser(reader.parser_);
    }
  }

  static void OnEnd(void* self, const xmlChar* name) {
    PageReader& reader = *static_cast<PageReader*>(self);
    if (reader.scopes_.size() > 1) reader.scopes_.pop_back();
    reader.Separate(ViewOf(name));
  }

  static void OnText(void* self, const xmlChar* characters, int size) {
    PageReader& reader = *static_cast<PageReader*>(self);
    const std::string_view text(reinterpret_cast<const char*>(characters), size);
    const Scope& scope = reader.scopes_.back();
    if (scope.unread) return;
    (scope.in_title ? reader.title_ : reader.body_).Append(text);
    if (scope.in_heading) reader.heading_.Append(text);
  }

  htmlParserCtxt* parser_ = nullptr;
  std::vector<Scope> scopes_ = {Scope{}};
  bool too_deep_ = false;
  Prose body_;
  Prose title_;
  Prose heading_;
  Record record_;
};

// Takes title and tags from the lines of front matter. People's YAML is often not valid, as in
// "title: Notes: week 1", so it is read by lines.
void ReadFrontMatter(std::string_view lines, char assignment, Record& record) {
  while (!lines.empty()) {
    const std::string_view line = TakeLine(lines);
    const size_t mark = line.find(assignment);
    if (mark == std::string_view::npos || IsBlank(line[0])) continue;
    std::string value(Unquote(line.substr(mark + 1)));
    if (value.size() <= 2 && (value.starts_with('>') || value.starts_with('|'))) value.clear();
    std::vector<std::string> listed;
    while (!lines.empty() && (IsBlank(lines[0]) || lines[0] == '-' || lines[0] == ']')) {
      const std::string_view more = Unquote(TakeLine(lines));
      if (more.starts_with("- ")) {
        listed.emplace_back(Unquote(more.substr(2)));
      } else {
        value.append(value.empty() ? "" : " ").append(more);
      }
    }
    const std::string key = absl::AsciiStrToLower(std::string(Unquote(line.substr(0, mark))));
    if (key == "title" && !value.empty()) record.title = value;
    if (!IsOneOf(key, "tags keywords categories")) continue;
    if (!record.tags) record.tags.emplace();
    for (std::string& tag : listed.empty() ? SplitTags(value) : listed) {
      if (!tag.empty()) record.tags->push_back(std::move(tag));
    }
  }
}

// Empty if `markdown` has none.
std::string_view TakeFrontMatter(std::string_view& markdown) {
  std::string_view rest = markdown;
  const std::string_view fence = Unquote(TakeLine(rest));
  if (fence != "---" && fence != "+++") return {};
  const std::string_view start = rest;
  std::string_view first = start;
  // A page may also open with a rule.
  if (TakeLine(first).find_first_of(":=#") == std::string_view::npos) return {};
  while (!rest.empty()) {
    const std::string_view matter = start.substr(0, start.size() - rest.size());
    if (Unquote(TakeLine(rest)) != fence) continue;
    markdown = rest;
    return matter;
  }
  return {};
}

}  // namespace

Record ReduceHtml(std::string_view html) { return PageReader().Read(html); }

Record ReduceMarkdown(std::string_view markdown) {
  // md4c 0.4.8 reads past the end of a text that has one.
  if (markdown.find('\0') != std::string_view::npos) throw InputError("a zero byte is not text");
  const char assignment = markdown.starts_with('+') ? '=' : ':';
  const std::string_view front_matter = TakeFrontMatter(markdown);
  std::string html;
  const auto append = [](const MD_CHAR* text, MD_SIZE size, void* out) {
    std::string& so_far = *static_cast<std::string*>(out);
    // Link references can multiply a page's size.
    if (so_far.size() <= 2 * kMaxTextBytes) so_far.append(text, size);
  };
  if (md_html(markdown.data(), markdown.size(), append, &html,
              MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS, 0) != 0 ||
      html.size() > 2 * kMaxTextBytes) {
    throw InputError("the Markdown expands past the limit of {} bytes", 2 * kMaxTextBytes);
  }
  Record record = ReduceHtml(html);
  ReadFrontMatter(front_matter, assignment, record);
  return record;
}

}  // namespace rankfold
