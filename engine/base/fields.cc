#include "engine/base/fields.h"

namespace rankfold {

void CheckRange(double value, const Field& field) {
  if (std::isfinite(value) && value >= field.min && value <= field.max) return;
  std::string rule = "a finite number";
  if (value < field.min) rule = fmt::format("at least {}", field.min);
  if (value > field.max && std::isfinite(field.max)) rule = fmt::format("at most {}", field.max);
  throw UsageError("{} is {}, but must be {}", FlagName(field.name), value, rule);
}

}  // namespace rankfold
