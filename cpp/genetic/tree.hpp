// A formula of genetic programming, as a flat array in postfix order.
#pragma once

#include <limits>

#include "expressions/unit_tags.hpp"

namespace hisisso {

struct Gene {
  Op op;
  int column = 0;
  // A constant's value, or the factor on the last operand of a sum or a function.
  double value = 1;
  int size = 1;  // of the subtree that ends here
  UnitTag unit = 0;
};

using Genes = std::vector<Gene>;

// Elsewhere a factor would only repeat one further out.
constexpr bool takes_factor(Op op) {
  const UnitRule rule = info(op).unit_rule;
  return info(op).adds() || (rule == UnitRule::None && op != Op::Log && op != Op::LogAbs);
}

constexpr double kUndefined = std::numeric_limits<double>::infinity();

// The prediction is offset + scale * genes.
struct Tree {
  Genes genes;
  double offset = 0, scale = 1;
  double error = kUndefined;  // mean squared, with the penalties of a guarded search
  int age = 0;
  float order = 0;  // of non-linearity

  int size() const { return static_cast<int>(genes.size()); }
};

}  // namespace hisisso
