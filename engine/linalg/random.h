// Seeded random numbers (SplitMix64). Unlike the distributions of <random>, the sequence does not
// depend on the standard library. Cheap to construct, so parallel work can take one for each row.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

namespace rankfold {

class Random {
 public:
  // Different streams of one seed are independent.
  explicit Random(uint64_t seed, uint64_t stream = 0) : state_(Mix(Mix(seed) + stream)) {}

  uint64_t Next() { return Mix(state_ += kStep); }
  // As if Next, Uniform or Below were called so many times. Gaussian counts twice.
  void Skip(uint64_t draws) { state_ += draws * kStep; }
  // In [0, 1).
  double Uniform() { return static_cast<double>(Next() >> 11) * 0x1p-53; }
  // In [0, count).
  uint64_t Below(uint64_t count) { return Next() % count; }
  // With mean 0 and variance 1.
  double Gaussian() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  template <class T>
  void Shuffle(std::span<T> values) {
    for (size_t left = values.size(); left > 1; --left) {
      std::swap(values[left - 1], values[Below(left)]);
    }
  }

 private:
  static constexpr uint64_t kStep = 0x9e3779b97f4a7c15;

  static uint64_t Mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
};

}  // namespace rankfold
