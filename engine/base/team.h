// The processes that share one build. Each holds a range of the matrix's rows and runs the same
// code; one process alone is a team of one, for which all of this does nothing. A transport, such
// as MPI, supplies the one function Transfer.
//
// Whatever moves data here is collective: all processes call it, in one order, on the thread that
// started the work. Its result has the same bits in all of them, even where their processors round
// differently. So a branch that leads to a collective call must hang only on such results.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "engine/base/context.h"

namespace rankfold {

class Team {
 public:
  // Each has an element for every process. Both ends know a message's length, which may be 0.
  using Sends = std::vector<std::span<const std::byte>>;
  using Receives = std::vector<std::span<std::byte>>;

  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  size_t process() const { return process_; }
  size_t size() const { return size_; }
  // Process 0 speaks for the team, and alone ends up with the whole model.
  bool leads() const { return process_ == 0; }
  // How many of the processes, this one among them, draw on this machine's memory.
  size_t on_this_machine() const { return on_this_machine_; }
  // By this process, so far.
  uint64_t sent_bytes() const { return sent_bytes_; }

  // Sends sends[p] to each other process p, and fills receives[p] from it.
  void Exchange(Sends sends, Receives receives) const;

  // Gives every process the values of process 0.
  template <class T>
  void Broadcast(std::span<T> values) const {
    static_assert(std::is_trivially_copyable_v<T>);
    Receives receives(size_);
    receives[0] = std::as_writable_bytes(values);
    Exchange(Sends(size_, std::as_bytes(values.first(leads() ? values.size() : 0))), receives);
  }
  // The same, where only process 0 knows how many there are.
  template <class T>
  void Broadcast(std::vector<T>& values) const {
    values.resize(Agree(values.size()));
    Broadcast(std::span(values));
  }
  template <class T>
  T Agree(T value) const {
    Broadcast(std::span(&value, 1));
    return value;
  }

  // The value of each process.
  template <class T>
  std::vector<T> Each(const T& own) const;
  template <class T>
  T Total(T own) const {
    const std::vector<T> all = Each(own);
    return std::accumulate(all.begin() + 1, all.end(), all[0]);
  }
  template <class T>
  T Least(T own) const {
    return std::ranges::min(Each(own));
  }
  template <class T>
  T Greatest(T own) const {
    return std::ranges::max(Each(own));
  }
  // The lists of all processes, one after the other.
  template <class T>
  std::vector<T> Join(std::vector<T> own) const;
  // The all-reduce: replaces each element of a vector, matrix or span by its sum over the team.
  void Sum(auto&& values) const;

  // Gives lists[p] to process p, and returns what each process gave this one.
  template <class T>
  std::vector<std::vector<T>> Deal(std::vector<std::vector<T>> lists) const;

 protected:
  Team(size_t process, size_t size, size_t on_this_machine)
      : process_(process), size_(size), on_this_machine_(on_this_machine) {}

 private:
  // Returns once every message that is not empty has left or arrived. None is for this process.
  virtual void Transfer(const Sends& /*sends*/, const Receives& /*receives*/) const {}

  size_t process_ = 0;
  size_t size_ = 1;
  size_t on_this_machine_ = 1;
  mutable uint64_t sent_bytes_ = 0;
};

// A range of rows for each process, in the order of the processes. A range may be empty. The arrays
// that it moves are vectors, matrices or spans, with equally many elements in each row.
class Shares {
 public:
  Shares() = default;
  // Process p has the rows from cuts[p] up to cuts[p + 1].
  Shares(const Team& team, std::vector<size_t> cuts) : team_(&team), cuts_(std::move(cuts)) {}
  // Collective: each process says how many it has.
  static Shares Counted(const Team& team, size_t own);
  // About equal, and cut at multiples of `step`, which `total` is too.
  static Shares Even(const Team& team, size_t total, size_t step = 1);

  const Team& team() const { return *team_; }
  size_t total() const { return cuts_.back(); }
  size_t first(size_t process) const { return cuts_[process]; }
  size_t count(size_t process) const { return cuts_[process + 1] - cuts_[process]; }
  size_t OwnerOf(size_t row) const {
    return std::ranges::upper_bound(cuts_, row) - cuts_.begin() - 1;
  }
  // Of this process.
  size_t first() const { return first(team_->process()); }
  size_t count() const { return count(team_->process()); }
  size_t end() const { return first() + count(); }
  bool Owns(size_t row) const { return row - first() < count(); }
  // This process's rows of an array that has them all.
  auto Own(auto&& whole) const { return Part(whole, team_->process()); }

  // The all-gather: fills in the other processes' rows.
  void Fill(auto&& whole) const {
    Receives receives;
    for (size_t p = 0; p < team_->size(); ++p) {
      receives.push_back(std::as_writable_bytes(Part(whole, p)));
    }
    team_->Exchange(Sends(team_->size(), std::as_bytes(Own(whole))), receives);
  }

  // The reduce-scatter: adds to this process's rows what the others have in them.
  void Sum(auto&& whole) const;

  // The rows that an array for Collect has: all in process 0, and its own in any other.
  size_t collected() const { return team_->leads() ? total() : count(); }
  // Brings every row to process 0. In each process, the array starts with its own rows.
  void Collect(auto&& rows) const {
    Sends sends(team_->size());
    Receives receives(team_->size());
    sends[0] = std::as_bytes(std::span(rows.data(), rows.size()));
    for (size_t p = 1; team_->leads() && p < team_->size(); ++p) {
      receives[p] = std::as_writable_bytes(Part(rows, p));
    }
    team_->Exchange(sends, receives);
  }

 private:
  using Sends = Team::Sends;
  using Receives = Team::Receives;

  auto Part(auto& whole, size_t process) const {
    const size_t width = total() == 0 ? 0 : whole.size() / total();
    return std::span(whole.data() + first(process) * width, count(process) * width);
  }

  // A loop of a fixed length is vectorised.
  template <class T>
  static void AddElements(const T* __restrict from, size_t count, T* __restrict to) {
    constexpr size_t kRun = 16;
    for (; count >= kRun; count -= kRun, from += kRun, to += kRun) {
      for (size_t i = 0; i < kRun; ++i) to[i] += from[i];
    }
    for (size_t i = 0; i < count; ++i) to[i] += from[i];
  }

  const Team* team_ = &Alone();
  std::vector<size_t> cuts_ = {0, 0};
};

void Shares::Sum(auto&& whole) const {
  using T = std::remove_reference_t<decltype(*whole.data())>;
  // In rounds, so that what arrives is added while it is still in the cache.
  constexpr size_t kRound = (size_t{512} << 10) / sizeof(T);
  const size_t processes = team_->size();
  if (processes == 1) return;
  size_t longest = 0;
  for (size_t p = 0; p < processes; ++p) longest = std::max(longest, Part(whole, p).size());
  std::vector<T> arrived((processes - 1) * std::min(kRound, Own(whole).size()));
  for (size_t done = 0; done < longest; done += kRound) {
    const auto in_round = [&](std::span<T> part) {
      part = part.subspan(std::min(done, part.size()));
      return part.first(std::min(kRound, part.size()));
    };
    const std::span<T> own = in_round(Own(whole));
    Sends sends(processes);
    Receives receives(processes);
    for (size_t other = 0; other + 1 < processes; ++other) {
      const size_t p = other < team_->process() ? other : other + 1;
      sends[p] = std::as_bytes(in_round(Part(whole, p)));
      receives[p] =
          std::as_writable_bytes(std::span(arrived).subspan(other * own.size(), own.size()));
    }
    team_->Exchange(sends, receives);
    for (size_t other = 0; other + 1 < processes; ++other) {
      AddElements(arrived.data() + other * own.size(), own.size(), own.data());
    }
  }
}

template <class T>
std::vector<T> Team::Each(const T& own) const {
  static_assert(std::is_trivially_copyable_v<T>);
  std::vector<T> all(size_, own);
  Shares::Even(*this, size_).Fill(all);
  return all;
}

template <class T>
std::vector<T> Team::Join(std::vector<T> own) const {
  const Shares shares = Shares::Counted(*this, own.size());
  own.insert(own.begin(), shares.first(), T{});
  own.resize(shares.total());
  shares.Fill(own);
  return own;
}

void Team::Sum(auto&& values) const {
  if (size_ == 1) return;
  const Shares shares = Shares::Even(*this, values.size());
  shares.Sum(values);
  shares.Fill(values);
}

template <class T>
std::vector<std::vector<T>> Team::Deal(std::vector<std::vector<T>> lists) const {
  std::vector<size_t> sizes(2 * size_);  // those sent, then those received
  Sends sends(size_);
  Receives receives(size_);
  for (size_t p = 0; p < size_; ++p) {
    sizes[p] = lists[p].size();
    sends[p] = std::as_bytes(std::span(&sizes[p], 1));
    receives[p] = std::as_writable_bytes(std::span(&sizes[size_ + p], 1));
  }
  Exchange(sends, receives);
  std::vector<std::vector<T>> dealt(size_);
  for (size_t p = 0; p < size_; ++p) {
    dealt[p].resize(sizes[size_ + p]);
    sends[p] = std::as_bytes(std::span(lists[p]));
    receives[p] = std::as_writable_bytes(std::span(dealt[p]));
  }
  Exchange(sends, receives);
  dealt[process_] = std::move(lists[process_]);
  return dealt;
}

}  // namespace rankfold
