// Interval arithmetic: a proof that a formula is defined and bounded on a whole box of inputs.
#pragma once

#include <cmath>

#include "expressions/program.hpp"

namespace hisisso {

// Its ends are not finite if the value may be undefined.
struct Bounds {
  double low, high;
  bool defined() const { return std::isfinite(low) && std::isfinite(high); }
  bool holds(const Bounds& other) const {
    return other.defined() && low <= other.low && other.high <= high;
  }
};

// All that op(a, b) can be.
Bounds bounds_of(Op op, Bounds a, Bounds b);

// The same for each step, wherever each column is within its range of the box.
void bound_steps(std::span<const Step> steps, std::span<const Bounds> box, std::span<Bounds> out);

// What a formula must do wherever each column is within its range: stay within `limits`, never
// fall as a column with a positive trend grows, and never rise with one of a negative trend.
struct Claim {
  std::vector<Bounds> ranges;
  Bounds limits;
  std::vector<int> trends = {};  // of each column, or empty
};

// Whether the last step meets the claim. Plain intervals overrate a formula that reads a column
// twice, so the box is split along such columns, into at most `boxes` parts.
bool proves(std::span<const Step> steps, const Claim& claim, int boxes);

}  // namespace hisisso
