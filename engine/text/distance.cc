#include "engine/text/distance.h"

#include <algorithm>
#include <vector>

namespace rankfold {

size_t EditDistance(std::string_view a, std::string_view b) {
  // at(i, j) is the distance between the first i bytes of a and the first j of b. Three rows do.
  const size_t width = b.size() + 1;
  std::vector<size_t> table(3 * width);
  const auto at = [&](size_t i, size_t j) -> size_t& { return table[i % 3 * width + j]; };
  for (size_t j = 0; j <= b.size(); ++j) at(0, j) = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    at(i, 0) = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      at(i, j) = std::min({at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
      }
    }
  }
  return at(a.size(), b.size());
}

}  // namespace rankfold
