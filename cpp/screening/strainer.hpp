// Rules out expressions whose sums the sieve cannot take, computing only the rows that it needs.
#pragma once

#include "expansion/space.hpp"
#include "screening/gate.hpp"

namespace hisisso {

// One thread's.
class Strainer {
 public:
  static constexpr Index kCapacity = kBatch * kLanes;

  Strainer(const Space& space, Gate& gate);
  // Removes those that cannot reach the selection from at most `kCapacity` expressions.
  void strain(std::vector<Recipe>& recipes);

 private:
  void take_sums(const Recipe& recipe, Index slot, Index task, Index from, Index to);
  std::pair<Batch, Batch> measure(Index stage, Index task, Batch* sums) const;

  const Space& space_;
  const Samples& samples_;
  Gate& gate_;
  Grid<double> scratch_, origins_, sums_;  // the last two by slot
  Buffer<double> root_;
};

}  // namespace hisisso
