// Gathers a batch of answers into flat arrays, with each distinct id named once.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <vector>

#include "api/answer.h"
#include "tools/python/convert.h"

namespace rankfold {

class ListCollector {
 public:
  // Needs no GIL.
  void Add(const Answer& answer) {
    queries_.Add(answer.query);
    bases_.push_back(answer.basis);
    for (const Hit& hit : answer.results) {
      const auto [found, added] = codes_.try_emplace(hit.id, static_cast<int64_t>(ids_.size()));
      if (added) ids_.Add(hit.id);
      results_.push_back(found->second);
      scores_.push_back(hit.score);
    }
    offsets_.push_back(std::ssize(results_));
  }

  // The arguments of rankfold.results.Lists.
  py::tuple Finish() {
    return py::make_tuple(ToPython(queries_), ToPython(bases_), BlockOf(std::move(offsets_)),
                          ToPython(ids_), BlockOf(std::move(results_)),
                          BlockOf(std::move(scores_)));
  }

 private:
  Strings queries_;
  std::vector<Basis> bases_;
  std::vector<int64_t> offsets_ = {0};
  Strings ids_;
  absl::flat_hash_map<std::string, int64_t> codes_;  // places in ids_
  std::vector<int64_t> results_;
  std::vector<double> scores_;
};

}  // namespace rankfold
