// Survival: which trees of a population are kept.
#pragma once

#include "genetic/tree.hpp"

namespace hisisso {

// Age-fitness Pareto culling (Schmidt and Lipson): deletes the dominated member of random pairs,
// by error, age, size and order of non-linearity, until `count` are left.
void cull_by_pairs(std::vector<Tree>& trees, Index count, std::uint64_t seed);

// Keeps the first `count` trees by Pareto fronts of error and size, best first. Of trees with equal
// error only the smallest stays.
void cull_by_fronts(std::vector<Tree>& trees, Index count);

// The trees that no other beats in both error and size, the smallest first.
std::vector<Tree> pareto_front(std::span<const Tree> trees);

}  // namespace hisisso
