// Which expressions may be built, judged without looking at a row.
#pragma once

#include <limits>
#include <memory>

#include "expressions/intervals.hpp"

namespace hisisso {

struct Grammar {
  std::vector<std::vector<Op>> operators;  // one list per rung
  int max_complexity = std::numeric_limits<int>::max();
  int max_leaves = std::numeric_limits<int>::max();
  bool functions_take_units = false;
  bool ban_nesting = false;  // Fortran SISSO's bans, such as exp of log
  // Bounds on the largest magnitude of what may be selected.
  double min_magnitude = 0, max_magnitude = std::numeric_limits<double>::infinity();
  bool build_on_out_of_bounds = true;
  bool positive_roots = false;     // no square root of zero, and no cube root of a negative value
  bool constant_operands = false;  // a constant primary feature can be built on
  bool ban_self_products = false;  // no product or quotient of two powers of one expression

  int rungs() const { return static_cast<int>(operators.size()); }
  bool within_bounds(double size) const { return size >= min_magnitude && size <= max_magnitude; }
};

// An operator on stored expressions. A primary feature is Op::Column, with `left` its number.
struct Recipe {
  Op op;
  int left, right = -1;
};

// What later rungs need to know about an expression.
struct Node {
  Recipe recipe;
  int unit = 0;
  int rung = 0, complexity = 0, leaves = 1;
  double low = 0, high = 0;    // over training rows and candidates
  double magnitude = 0;        // over training rows
  Bounds reach{};              // on the whole box of the primaries' ranges
  bool has_zero = false;       // on some row, to within the data's rounding
  bool has_idle_term = false;  // in a sum, one too small to matter beside the other
  bool mirrored = false;       // its negative is stored before it
  float stands_for = 1;        // more than 1 in a sampled space

  // Whether it may be undefined somewhere in the box.
  bool has_pole() const { return !reach.defined(); }
};

using Nodes = std::span<const Node>;

// Every op(left[i], right[j]), or only those with i < j. All their units are valid.
// Op::Column stands for the stored expressions in `left` themselves.
struct Block {
  using Members = std::shared_ptr<const std::vector<int>>;
  Op op;
  Members left, right;
  bool triangular = false;
  bool has_pole = false;
  bool at_cap = false;  // nothing may be built on these

  Index columns() const { return right ? std::ssize(*right) : 1; }
  Recipe recipe(Index i, Index j) const;
  // How many expressions it holds, or stands for in a sampled space.
  double count(Nodes nodes) const;
};

// The expressions of `rung` that can be built from `nodes`, the simplest first.
// With `signs_matter` false, descriptors that differ only in sign count as one.
std::vector<Block> blocks_of_rung(const Grammar& grammar, Nodes nodes, int rung, bool signs_matter);

// The rules that depend on both operands, which blocks do not reflect.
bool permits(const Grammar& grammar, Nodes nodes, const Recipe& recipe);

}  // namespace hisisso
