#include "storage/formats/folder.h"

#include <absl/strings/ascii.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace rankfold {
namespace {

namespace fs = std::filesystem;

std::string ExtensionOf(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return extension == ".gz" || extension == ".zst" ? ExtensionOf(path.stem()) : extension;
}

// A pattern is tried on the name, on the path below the folder, and on the id.
bool Matches(std::string pattern, const std::string& own_name, const fs::path& below) {
  if (pattern.ends_with('/')) pattern.pop_back();
  if (pattern.starts_with("./")) pattern.erase(0, 2);
  for (const fs::path& name : {below.filename(), below, own_name / below}) {
    if (fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD | FNM_LEADING_DIR) == 0) return true;
  }
  const size_t any_depth = pattern.find("**/");
  return any_depth != std::string::npos && Matches(pattern.erase(any_depth, 3), own_name, below);
}

std::optional<PageType> TypeIfIncluded(const std::string& own_name, const fs::path& below,
                                       const std::vector<std::string>& patterns) {
  const std::optional<PageType> type = PageTypeOf(below);
  if (patterns.empty()) return type;
  for (const std::string& pattern : patterns) {
    if (!Matches(pattern, own_name, below)) continue;
    if (type) return type;
    // Another type is plain text if the pattern spells out its extension, or it has none.
    const std::string extension = ExtensionOf(below);
    if (extension.empty() || extension == ExtensionOf(pattern)) return PageType::kPlain;
  }
  return std::nullopt;
}

}  // namespace

std::optional<PageType> PageTypeOf(const std::string& path) {
  const std::string extension = ExtensionOf(path);
  const auto is = [&](std::initializer_list<std::string_view> extensions) {
    return std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
  };
  if (is({".txt", ".text", ".rst", ".org", ".adoc"})) return PageType::kPlain;
  if (is({".md", ".markdown", ".mdx"})) return PageType::kMarkdown;
  if (is({".html", ".htm", ".xhtml"})) return PageType::kHtml;
  return std::nullopt;
}

bool IsFolder(const std::string& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

std::string OwnName(const std::string& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

int64_t WalkFolder(const std::string& folder, const ReadOptions& options, const Context& context,
                   const std::function<void(const std::string&, PageType)>& visit) {
  const std::string own_name = OwnName(folder);
  std::vector<std::pair<std::string, PageType>> pages;
  int64_t left_out = 0;
  for (std::vector<fs::path> waiting = {""}; !waiting.empty();) {
    const fs::path parent = std::move(waiting.back());
    waiting.pop_back();
    try {
      for (const fs::directory_entry& entry : fs::directory_iterator(folder / parent)) {
        context.CheckCancelled();
        const fs::path below = parent / entry.path().filename();
        // A link may lead out of the folder, to what its owner never meant to make searchable.
        const bool wanted =
            !below.filename().string().starts_with('.') && !entry.is_symlink() &&
            std::none_of(options.ignore.begin(), options.ignore.end(),
                         [&](const std::string& each) { return Matches(each, own_name, below); });
        const std::optional<PageType> type = TypeIfIncluded(own_name, below, options.include);
        if (wanted && entry.is_directory()) {
          waiting.push_back(below);
        } else if (wanted && type && entry.is_regular_file()) {
          pages.emplace_back(below, *type);
        } else {
          ++left_out;
        }
      }
    } catch (const fs::filesystem_error& error) {
      throw InputError("{}: cannot be read: {}; --ignore leaves it out", (folder / parent).string(),
                       error.code().message());
    }
  }
  std::sort(pages.begin(), pages.end());
  for (size_t i = 0; i < pages.size(); ++i) {
    context.Progress("reading", static_cast<double>(i) / static_cast<double>(pages.size()));
    visit(pages[i].first, pages[i].second);
  }
  return left_out;
}

}  // namespace rankfold
