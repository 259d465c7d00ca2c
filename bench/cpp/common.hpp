// Generated tables and timing for the benchmark executables.
#pragma once

#include <chrono>
#include <cstdio>
#include <string>

#include "expansion/space.hpp"
#include "support/hash.hpp"

namespace hisisso::bench {

inline int argument(int argc, char** argv, int position, int otherwise) {
  return argc > position ? std::stoi(argv[position]) : otherwise;
}

// The shortest of three runs, in seconds.
template <class Work>
double fastest(Work work) {
  double best = 1e300;
  for (int run = 0; run < 3; ++run) {
    const auto started = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started;
    best = std::min(best, spent.count());
  }
  return best;
}

// Dimensionless features, uniform between 1 and 3, and a noisy target made from the first two.
struct Table {
  Table(Index features, Index rows) : values(features * rows), y(rows) {
    Random random(7);
    for (double& value : values) value = 1 + 2 * random.uniform();
    for (Index i = 0; i < rows; ++i) y[i] = values[i] / values[rows + i] + 0.3 * random.normal();
  }

  Space space(const Grammar& grammar, const Team& team) const {
    const Index rows = std::ssize(y), features = std::ssize(values) / rows;
    const Primaries primaries{{values.data(), features, rows},
                              {},
                              std::vector<Unit>(features),
                              std::vector<Bounds>(features, {1, 2})};
    Space result(Samples(std::vector<int>(rows), {}, true, false), primaries, grammar, 1 << 28);
    while (!result.complete()) result.grow(team);
    return result;
  }

  std::vector<double> values, y;
};

}  // namespace hisisso::bench
