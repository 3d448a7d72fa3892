// The test rows of an evaluation, and a model that has seen none of them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/evaluate.h"
#include "api/snapshot.h"

namespace rankfold {

struct TestRow {
  std::string item;
  double value = 0;
  Time time = kNoTime;
  bool stored = false;  // the index holds it, so it must be kept out of the user's history too
};

struct HeldOut {
  std::map<std::string, std::vector<TestRow>, std::less<>> by_user;
  std::optional<Split> split;  // if the rows were cut from the stored data
  std::shared_ptr<const Snapshot> snapshot;

  // The user's history without these rows.
  std::vector<Cell> Training(const std::string& user, const std::vector<TestRow>& rows) const;
};

HeldOut HoldOut(const Index& index, const EvaluateOptions& options, const Context& context);

}  // namespace rankfold
