// A result without its type, so that its table and CSV forms are each written once.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "engine/base/fields.h"
#include "tools/cli/table.h"

namespace rankfold {

struct Node {
  enum class Shape { kAbsent, kCell, kList, kGroup };

  std::string_view name;  // of a member of a group
  Shape shape = Shape::kAbsent;
  TableCell cell;
  std::vector<Node> children;
};

// A number as people read it, to six digits.
std::string RoundedText(double number);

// With `exact`, numbers read back as the same.
template <class T>
Node ToNode(const T& value, bool exact) {
  Node node{.shape = Node::Shape::kCell};
  if constexpr (std::is_arithmetic_v<T>) {
    node.cell.is_number = !std::is_same_v<T, bool>;
    if (exact || std::is_integral_v<T>) {
      AppendJson(node.cell.text, value);
    } else {
      node.cell.text = RoundedText(static_cast<double>(value));
    }
  } else if constexpr (NamedEnum<T>) {
    node.cell.text = NameOf(value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    node.cell.text = value;
  } else if constexpr (kIsOptional<T>) {
    return value ? ToNode(*value, exact) : Node();
  } else if constexpr (kIsVector<T>) {
    node.shape = Node::Shape::kList;
    for (const auto& element : value) node.children.push_back(ToNode(element, exact));
  } else {
    node.shape = Node::Shape::kGroup;
    ForEachField(value, [&](const auto& member, const Field& field) {
      node.children.push_back(ToNode(member, exact));
      node.children.back().name = field.name;
    });
  }
  return node;
}

// Adds every cell under `node`, and to `names`, unless it is null, a path such as "model.rank" or
// "coordinates.2" for each. An absent value is an empty cell.
void Flatten(Node& node, std::vector<TableCell>& cells, std::vector<std::string>* names,
             const std::string& path = "");

// A name and a value on each line, with nested groups indented and long lists cut short.
void AppendOutline(std::string& out, const Node& group, size_t indent = 0);

}  // namespace rankfold
