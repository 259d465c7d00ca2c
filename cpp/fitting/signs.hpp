// Least squares in which each term has the same sign in every task, or is absent from some.
#pragma once

#include "fitting/least_squares.hpp"

namespace hisisso {

// For each task, a bit for each term that it must do without in the best such fit. `free` holds the
// fit without the constraint. Nothing, if that keeps the constraint already.
//
// A constrained optimum is the free one of the terms that it keeps. So this solves every subset of
// the terms in every task, and gives each pattern of signs the best subsets that agree with it.
std::vector<unsigned> terms_to_drop(const LeastSquares& free);

}  // namespace hisisso
