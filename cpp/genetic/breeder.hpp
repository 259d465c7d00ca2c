// Variation: random trees, crossover and mutation, always consistent in units.
#pragma once

#include <optional>

#include "genetic/monomials.hpp"
#include "support/parallel.hpp"

namespace hisisso {

struct BreederOptions {
  std::vector<Op> operators;
  std::vector<Unit> units;  // of each column, then of the target
  int max_depth, max_size;
  int first_depth;         // random trees are ramped from depth 1 to this
  double constant_spread;  // the standard deviation of new constants
  double crossover;        // the share of children by crossover; the others are mutants
  double small_edits;      // the share of mutations that change, insert or delete one node
  int tournament;          // a parent is the earliest of this many drawn from the population
};

class Breeder {
 public:
  explicit Breeder(BreederOptions options);

  // Tree i depends only on `seed` and i, whatever the number of threads.
  std::vector<Tree> newcomers(Index count, std::uint64_t seed, const Team& team) const;
  std::vector<Tree> children(std::span<const Tree> parents, Index count, std::uint64_t seed,
                             const Team& team) const;

 private:
  Gene leaf(Random& random) const;
  void grow(Genes& out, int depth, bool full, int& budget, Random& random) const;
  Genes random_genes(int depth, bool full, Random& random) const;
  Genes crossed(const Genes& mother, const Genes& father, Random& random) const;
  Genes mutated(const Genes& genes, Random& random) const;
  Genes edited(const Genes& genes, Random& random) const;
  Genes wrapped(std::span<const Gene> subtree, Random& random) const;
  bool append(Genes& out, const Gene& gene, Random& random) const;
  std::optional<Tree> mended(const Genes& genes, Random& random) const;
  Tree newcomer(Random& random) const;
  Tree child(std::span<const Tree> parents, Random& random) const;

  BreederOptions options_;
  std::vector<UnitTag> columns_;
  UnitTag target_;
  Monomials monomials_;
  std::vector<Op> by_arity_[3];
};

}  // namespace hisisso
