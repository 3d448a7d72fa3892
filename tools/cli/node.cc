#include "tools/cli/node.h"

#include <algorithm>
#include <cmath>

#include "tools/cli/cell_text.h"

namespace rankfold {
namespace {

using Shape = Node::Shape;

constexpr size_t kMostListedNumbers = 8;

bool IsBlank(const Node& node) {
  return node.cell.text.empty() && std::all_of(node.children.begin(), node.children.end(), IsBlank);
}

bool FitsOneLine(const Node& node) {
  return node.shape == Shape::kCell ||
         (node.shape == Shape::kList && node.children[0].shape == Shape::kCell);
}

std::string Label(std::string_view name) {
  std::string label(name);
  std::replace(label.begin(), label.end(), '_', ' ');
  return label;
}

std::string LineText(const Node& node) {
  const std::vector<Node>& list = node.children;
  if (list.empty()) {
    const std::string& text = node.cell.text;
    return text == "\t" ? "tab" : PrintableText(text);
  }
  const bool cut = list[0].cell.is_number && list.size() > kMostListedNumbers;
  std::string text = LineText(list[0]);
  for (size_t i = 1; i < (cut ? kMostListedNumbers - 2 : list.size()); ++i) {
    text += ", " + LineText(list[i]);
  }
  if (cut) text += fmt::format(", ..., {} ({} in all)", list.back().cell.text, list.size());
  return text;
}

// Groups of a few plain values make a table; others follow one another.
void AppendGroups(std::string& out, const std::vector<Node>& groups, size_t indent) {
  const bool plain = std::all_of(groups.begin(), groups.end(), [](const Node& group) {
    return group.children.size() <= 6 &&
           std::all_of(group.children.begin(), group.children.end(),
                       [](const Node& member) { return IsBlank(member) || FitsOneLine(member); });
  });
  std::vector<std::string> headings;
  for (const Node& member : groups[0].children) headings.push_back(Label(member.name));
  TextTable table(headings);
  for (const Node& group : groups) {
    if (plain) {
      std::vector<TableCell> cells;
      for (const Node& member : group.children) {
        cells.push_back({LineText(member), member.cell.is_number});
      }
      table.Add(std::move(cells));
    } else {
      if (&group != groups.data()) out += '\n';
      AppendOutline(out, group, indent);
    }
  }
  table.MoveTo(out, indent);
}

}  // namespace

std::string RoundedText(double number) {
  const bool large = std::abs(number) >= 1e6 && std::abs(number) < 1e15;
  return large ? fmt::format("{:.0f}", number) : fmt::format("{:.6g}", number);
}

void Flatten(Node& node, std::vector<TableCell>& cells, std::vector<std::string>* names,
             const std::string& path) {
  if (node.shape == Shape::kAbsent || node.shape == Shape::kCell) {
    cells.push_back(std::move(node.cell));
    if (names != nullptr) names->push_back(path);
  }
  for (size_t i = 0; i < node.children.size(); ++i) {
    Node& child = node.children[i];
    std::string longer;
    if (names != nullptr) {
      longer = path.empty() ? "" : path + ".";
      longer += node.shape == Shape::kList ? std::to_string(i + 1) : std::string(child.name);
    }
    Flatten(child, cells, names, longer);
  }
}

void AppendOutline(std::string& out, const Node& group, size_t indent) {
  size_t width = 0;
  for (const Node& member : group.children) {
    if (!IsBlank(member)) width = std::max(width, member.name.size());
  }
  for (const Node& member : group.children) {
    if (IsBlank(member)) continue;
    out.append(indent, ' ');
    if (FitsOneLine(member)) {
      out += fmt::format("{:{}}  {}\n", Label(member.name), width, LineText(member));
      continue;
    }
    out += Label(member.name) + '\n';
    if (member.shape == Shape::kGroup) {
      AppendOutline(out, member, indent + 2);
    } else {
      AppendGroups(out, member.children, indent + 2);
    }
  }
}

}  // namespace rankfold
