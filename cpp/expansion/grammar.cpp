#include "expansion/grammar.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "expressions/units.hpp"

namespace hisisso {
namespace {

bool in_domain(Op op, const Node& operand) {
  switch (info(op).domain) {
    case Domain::NonZero:
      return !operand.has_zero;
    case Domain::NonNegative:
      return operand.low >= 0;
    case Domain::Positive:
      return operand.low > 0 && !operand.has_zero;
    case Domain::Angle:
      return std::max(-operand.low, operand.high) <= kLargestAngle;
    case Domain::All:
      break;
  }
  return true;
}

bool banned_nesting(Op outer, Op inner) {
  const auto exponential = [](Op op) { return op == Op::Exp || op == Op::NegExp || op == Op::Log; };
  const auto pair = [&](Op a, Op b) { return std::minmax(outer, inner) == std::minmax(a, b); };
  return (exponential(outer) && exponential(inner)) || pair(Op::Square, Op::Sqrt) ||
         pair(Op::Cube, Op::Cbrt);
}

bool accepts_last(const Grammar& grammar, Op op, const Node& operand) {
  const bool unit_fits = info(op).unit_rule != UnitRule::None || grammar.functions_take_units ||
                         operand.unit == UnitTable::kDimensionless;
  const bool root_fits = op == Op::Sqrt ? operand.low > 0 : op != Op::Cbrt || operand.low >= 0;
  return unit_fits && in_domain(op, operand) && (root_fits || !grammar.positive_roots) &&
         !(grammar.ban_nesting && banned_nesting(op, operand.recipe.op));
}

// The expression of which this one is a power; itself, if of no other.
int base_of(Nodes nodes, int id) {
  const Recipe& recipe = nodes[id].recipe;
  const bool is_power = info(recipe.op).unit_rule == UnitRule::Power && recipe.op != Op::Abs;
  return is_power ? base_of(nodes, recipe.left) : id;
}

// Whether every product or quotient of the last rung has the twins that `repeats_product` counts
// on.
bool has_twins(const Grammar& grammar, int rung) {
  const auto& last = grammar.operators.back();
  return rung == grammar.rungs() && std::ranges::count(grammar.operators, last) == rung &&
         std::ranges::count(last, Op::Mul) > 0 && std::ranges::count(last, Op::Square) > 0 &&
         grammar.build_on_out_of_bounds && !grammar.ban_self_products &&
         grammar.max_leaves >= (1 << rung);
}

// As descriptors, c (b - a) repeats c (a - b), and c / (a / b) repeats c (b / a).
bool repeats_product(Op op, const Node& operand, bool last) {
  const bool quotient = operand.recipe.op == Op::Div || operand.recipe.op == Op::Inv;
  return (op == Op::Mul || op == Op::Div) &&
         (operand.mirrored || (op == Op::Div && last && quotient));
}

// Whether `op` may be undefined within the reach of its last operand.
bool makes_pole(Op op, const Node& operand) {
  return !bounds_of(op, info(op).arity == 2 ? Bounds{1, 1} : operand.reach, operand.reach)
              .defined();
}

// Operands that are alike in all that decides which block a pair belongs to.
struct Kind {
  int unit, complexity;
  bool newest, has_pole;
  auto operator<=>(const Kind&) const = default;
};
using Groups = std::vector<std::pair<Kind, Block::Members>>;

Groups group_operands(const Grammar& grammar, Nodes nodes, int rung, Op op, bool last, bool prune) {
  // Without a cap, complexity only orders the rungs that are stored, and would shrink the tiles.
  const bool by_complexity = rung < grammar.rungs() || grammar.max_complexity < (1 << rung);
  std::map<Kind, std::vector<int>> members;
  for (int id = 0; id < std::ssize(nodes); ++id) {
    const Node& node = nodes[id];
    if (last && !accepts_last(grammar, op, node)) continue;
    if (prune && repeats_product(op, node, last)) continue;
    if (node.leaves + info(op).arity - 1 > grammar.max_leaves) continue;
    members[{info(op).unit_rule == UnitRule::Same ? node.unit : 0,
             by_complexity ? node.complexity : 0, node.rung == rung - 1,
             last ? makes_pole(op, node) : node.has_pole()}]
        .push_back(id);
  }
  Groups groups;
  for (auto& [kind, ids] : members) {
    groups.emplace_back(kind, std::make_shared<const std::vector<int>>(std::move(ids)));
  }
  return groups;
}

using BlocksByComplexity = std::multimap<int, Block>;

void add_unary(BlocksByComplexity& blocks, Op op, const Groups& operands) {
  for (const auto& [kind, members] : operands) {
    if (kind.newest)
      blocks.emplace(kind.complexity + 1, Block{op, members, {}, false, kind.has_pole});
  }
}

// Groups are sorted by unit, so those of one unit are neighbours.
void add_binary(BlocksByComplexity& blocks, Op op, const Groups& lefts, const Groups& rights,
                bool symmetric) {
  const auto unit_of = [](const auto& group) { return group.first.unit; };
  for (const auto& [a, left] : lefts) {
    for (const auto& [b, right] : std::ranges::equal_range(rights, a.unit, {}, unit_of)) {
      if (!(a.newest || b.newest) || (symmetric && b < a)) continue;
      const bool triangular = symmetric && a == b;
      if (triangular && left->size() < 2) continue;
      blocks.emplace(a.complexity + b.complexity + 1,
                     Block{op, left, right, triangular, a.has_pole || b.has_pole});
    }
  }
}

}  // namespace

std::vector<Block> blocks_of_rung(const Grammar& grammar, Nodes nodes, int rung,
                                  bool signs_matter) {
  const bool prune = !signs_matter && has_twins(grammar, rung);
  BlocksByComplexity by_complexity;
  auto operators = grammar.operators[rung - 1];
  std::ranges::sort(operators);
  for (Op op : operators) {
    const Groups lasts = group_operands(grammar, nodes, rung, op, true, prune);
    if (info(op).arity == 1) {
      add_unary(by_complexity, op, lasts);
    } else if (info(op).commutes || info(op).pairing == Pairing::Difference) {
      // b - a differs from a - b under a root, but not as a descriptor.
      add_binary(by_complexity, op, lasts, lasts, info(op).commutes || rung == grammar.rungs());
    } else {
      add_binary(by_complexity, op, group_operands(grammar, nodes, rung, op, false, prune), lasts,
                 false);
    }
  }
  std::vector<Block> blocks;
  for (auto& [complexity, block] : by_complexity) {
    block.at_cap = complexity == grammar.max_complexity;
    if (complexity <= grammar.max_complexity) blocks.push_back(std::move(block));
  }
  return blocks;
}

bool permits(const Grammar& grammar, Nodes nodes, const Recipe& recipe) {
  if (info(recipe.op).arity < 2) return true;
  const Node &a = nodes[recipe.left], &b = nodes[recipe.right];
  if (recipe.left == recipe.right || a.leaves + b.leaves > grammar.max_leaves) return false;
  if (grammar.ban_self_products && !info(recipe.op).adds() &&
      base_of(nodes, recipe.left) == base_of(nodes, recipe.right)) {
    return false;
  }
  if (!grammar.ban_nesting || recipe.op != Op::Div) return true;
  const int rung = std::max(a.rung, b.rung) + 1;
  const bool has_products = std::ranges::count(grammar.operators[rung - 1], Op::Mul) > 0;
  const bool nests = a.recipe.op == Op::Div || b.recipe.op == Op::Div;
  const bool cancels =
      a.recipe.op == Op::Mul && (a.recipe.left == recipe.right || a.recipe.right == recipe.right);
  return !cancels && !(nests && has_products && rung < grammar.rungs());
}

Recipe Block::recipe(Index i, Index j) const {
  if (!right) return {op, (*left)[i]};
  const int a = (*left)[i], b = (*right)[j];
  return info(op).commutes && b < a ? Recipe{op, b, a} : Recipe{op, a, b};
}

double Block::count(Nodes nodes) const {
  const auto total = [&](const Members& members) {
    double sum = 0;
    for (int id : *members) sum += nodes[id].stands_for;
    return sum;
  };
  const double rows = total(left);
  return triangular ? rows * (rows - 1) / 2 : right ? rows * total(right) : rows;
}

}  // namespace hisisso
