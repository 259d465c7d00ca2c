// Hashes and random numbers that are the same on every platform.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace hisisso {

// The SplitMix64 finaliser (Steele, Lea and Flood, 2014).
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

constexpr std::uint64_t kGoldenStep = 0x9e3779b97f4a7c15;

constexpr std::uint64_t combine(std::uint64_t hash, std::uint64_t value) {
  return scramble(hash + kGoldenStep + scramble(value));
}

class Random {
 public:
  // Each (seed, stream) is independent, so that work can be dealt to threads in any order.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(combine(seed, stream)) {}
  std::uint64_t bits() { return scramble(state_ += kGoldenStep); }
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  bool chance(double probability) { return uniform() < probability; }
  int below(std::int64_t count) { return static_cast<int>(((bits() >> 32) * count) >> 32); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t state_;
};

}  // namespace hisisso
