#include "expansion/describe.hpp"

#include <algorithm>

#include "support/simd.hpp"

namespace hisisso {
namespace {

struct Range {
  double low, high, nearest_zero;
  bool defined;
  double magnitude() const { return std::max(-low, high); }
};

template <class Term>
Range range_of(Index length, Term term) {
  Doubles low = term(0), high = low, nearest = abs(low), poison = 0.0;
  for (Index i = 0; i < length; i += Doubles::kWidth) {
    const Doubles x = term(i);
    low = min(low, x);
    high = max(high, x);
    nearest = min(nearest, abs(x));
    poison = poison | (x - x);
  }
  return {smallest(low), largest(high), smallest(nearest), sum(poison) == 0};
}

// False if the operands cancel on every training row.
bool describe_sum(Node& node, const Node& a, const Node& b, const Evaluation& e) {
  const auto excess = [&](Index i) {
    return abs(Doubles::load(e.values + i)) - kDataRounding * abs(Doubles::load(e.left + i));
  };
  const Range training = range_of(e.training, excess);
  if (training.high <= 0) return false;
  node.has_zero |= (e.length > e.training ? range_of(e.length, excess) : training).low <= 0;
  if (a.has_zero && b.has_zero) {
    const auto size = [&](Index i) { return abs(Doubles::load(e.values + i)); };
    node.has_zero |= range_of(e.length, size).low <= kDataRounding * node.magnitude;
  }
  node.has_idle_term |= a.magnitude < kIdleShare * (b.high - b.low);
  node.has_idle_term |= b.magnitude < kIdleShare * (a.high - a.low);
  return true;
}

bool describe_operation(Node& node, Nodes nodes, const Range& range, const Evaluation& e) {
  const Op op = node.recipe.op;
  const bool binary = info(op).arity == 2;
  const Node &a = nodes[node.recipe.left], &last = binary ? nodes[node.recipe.right] : a;
  node.rung = std::max(a.rung, last.rung) + 1;
  node.complexity = a.complexity + (binary ? last.complexity : 0) + 1;
  node.leaves = a.leaves + (binary ? last.leaves : 0);
  node.has_idle_term = a.has_idle_term || last.has_idle_term;
  node.reach = bounds_of(op, a.reach, last.reach);
  if (info(op).adds()) return describe_sum(node, a, last, e);
  if (op == Op::Log || op == Op::LogAbs || info(op).domain == Domain::Angle) {
    node.has_zero |= range.nearest_zero <= kDataRounding * std::min(1.0, node.magnitude);
    return node.magnitude > kDataRounding || op == Op::Sin || op == Op::Tan;
  }
  const bool multiplies = info(op).pairing == Pairing::Product;
  if (info(op).unit_rule == UnitRule::Power || multiplies ||
      info(op).pairing == Pairing::Quotient) {
    node.has_zero |= a.has_zero;
  }
  if (multiplies) node.has_zero |= last.has_zero;
  return true;
}

}  // namespace

std::optional<Node> describe(const Recipe& recipe, Nodes nodes, const Evaluation& e,
                             bool may_be_constant) {
  const auto value = [&](Index i) { return Doubles::load(e.values + i); };
  const Range training = range_of(e.training, value);
  const Range range = e.length > e.training ? range_of(e.length, value) : training;
  const double magnitude = training.magnitude();
  if (!range.defined || magnitude > kLargestValue || magnitude < 1 / kLargestValue ||
      (training.high - training.low <= kConstantRange * magnitude && !may_be_constant)) {
    return std::nullopt;
  }
  Node node{.recipe = recipe, .low = range.low, .high = range.high, .magnitude = magnitude};
  node.has_zero = range.nearest_zero < 1 / kLargestValue;
  if (recipe.op != Op::Column && !describe_operation(node, nodes, range, e)) return std::nullopt;
  return node;
}

}  // namespace hisisso
