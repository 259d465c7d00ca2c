// A growing formula: a tree in which every node has a scale and a shift of its own.
#pragma once

#include <bitset>

#include "expressions/program.hpp"

namespace hisisso {

// The value is scale * op(args) + shift, and a constant is only its shift. A scale that is not
// `scaled` is 1 or -1, and a shift that is not `shifted` is 0: they are neither tuned nor written.
// Differences and negations are signs of scales.
struct Term {
  Op op = Op::Constant;
  int column = 0;
  double scale = 1, shift = 0, power = 1;  // the last is the exponent of Op::Pow
  bool scaled = false, shifted = false, powered = false;
  std::vector<Term> args = {};

  bool is_plain() const { return scale == 1 && !scaled && !shifted; }
  bool operator==(const Term&) const = default;
};

Term column_term(int column);
Term constant_term(double value);
Term applied(Op op, Term a);
Term applied(Op op, Term a, Term b);
// With the operator that stands for this exponent, if there is one and it is not to be tuned.
Term raised(Term base, double power, bool tuned = false);
// k t and t + k, in which k is to be tuned.
Term times(double k, Term t);
Term plus(Term t, double k);
Term negated(Term t);

// The exponent of a power, or 0 for any other operator.
double exponent_of(const Term& term);

// Every node, each after its operands.
template <class T>
void list_nodes(T& term, std::vector<T*>& out) {
  for (T& arg : term.args) list_nodes(arg, out);
  out.push_back(&term);
}

// The formula with its node at this place in that list replaced.
Term replaced(const Term& root, int place, Term replacement);

// The operators that a reader sees.
int size_of(const Term& root);

using OperatorSet = std::bitset<kOperators.size()>;
OperatorSet operators_in(const Term& term);

// Formulas as rows of numbers in postfix order, for checkpoints and workers, and back.
constexpr Index kRecordWidth = 8;
void append_records(const Term& term, std::vector<double>& records);
std::vector<Term> terms_of(std::span<const double> records);

// Appends the formula to a program, and gives the place of its value.
int append_steps(const Term& term, std::vector<Step>& steps);
// A program's step as a tree, in which all constants are to be tuned.
Term term_of(std::span<const Step> steps, int step);

}  // namespace hisisso
