// What an expression's values say about it: whether it is defined, varies, and touches zero.
#pragma once

#include <optional>

#include "expansion/grammar.hpp"
#include "fitting/samples.hpp"

namespace hisisso {

// A difference this small beside its operands is the data's rounding, and counts as zero.
constexpr double kDataRounding = 2e-7;
// A term this small beside the other term's range is idle.
constexpr double kIdleShare = 1e-4;
// Within these magnitudes, sums of squares neither overflow nor vanish.
constexpr double kLargestValue = 1e150;

struct Evaluation {
  const double *values, *left, *right;  // the operands are null for a primary feature
  Index training, length;               // rows past `training` are candidates
};

// Nothing if the expression is undefined on a row, or constant on the training rows and may not be.
std::optional<Node> describe(const Recipe& recipe, Nodes nodes, const Evaluation& evaluation,
                             bool may_be_constant);

}  // namespace hisisso
