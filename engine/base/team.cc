#include "engine/base/team.h"

namespace rankfold {

const Team& Alone() {
  static const Team alone;
  return alone;
}

void Team::Exchange(Sends sends, Receives receives) const {
  if (size_ == 1) return;
  sends[process_] = {};
  receives[process_] = {};
  for (const std::span<const std::byte> message : sends) sent_bytes_ += message.size();
  Transfer(sends, receives);
}

Shares Shares::Counted(const Team& team, size_t own) {
  std::vector<size_t> cuts = {0};
  for (const size_t count : team.Each(own)) cuts.push_back(cuts.back() + count);
  return {team, std::move(cuts)};
}

Shares Shares::Even(const Team& team, size_t total, size_t step) {
  std::vector<size_t> cuts;
  for (size_t p = 0; p <= team.size(); ++p) cuts.push_back(total / step * p / team.size() * step);
  return {team, std::move(cuts)};
}

}  // namespace rankfold
