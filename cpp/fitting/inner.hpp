// Tunes the constants inside a linear model's descriptors.
//
// By variable projection with Kaufman's Jacobian: the outer coefficients are solved for at every
// step, task by task, so only the inner constants need a start.
#pragma once

#include "expressions/program.hpp"
#include "fitting/least_squares.hpp"

namespace hisisso {

// `descriptors` and `constants` are steps of the program, in which the constants are changed. Gives
// the residual's length over the target's, which is infinite if the start is undefined.
double tune_inner(const Samples& samples, const Target& target, Program& program,
                  std::span<const int> descriptors, std::span<const int> constants);

}  // namespace hisisso
