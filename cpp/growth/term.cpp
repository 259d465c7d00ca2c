#include "growth/term.hpp"

#include <algorithm>
#include <stdexcept>

namespace hisisso {
namespace {

// An outer term is written as coefficient times descriptor, in which no sign is free.
enum class Place { Inner, InSum, Outer };

int size_at(const Term& term, Place place) {
  if (term.op == Op::Constant) return 0;
  const bool is_sum = term.op == Op::Add, outer = place == Place::Outer;
  const bool bare_sign =
      !term.scaled && term.scale < 0 && (outer || (place == Place::Inner && !term.shifted));
  const bool over = term.op == Op::Inv && term.scaled;  // c / x
  int size = !term.args.empty() + term.scaled + term.shifted + bare_sign - over;
  const Place below = !is_sum ? Place::Inner : outer && !term.scaled ? place : Place::InSum;
  for (const Term& arg : term.args) size += size_at(arg, below);
  return size;
}

}  // namespace

Term column_term(int column) { return {.op = Op::Column, .column = column}; }

Term constant_term(double value) { return {.shift = value, .shifted = true}; }

Term applied(Op op, Term a) {
  if (op == Op::Neg) return negated(std::move(a));
  if (op == Op::NegExp) return applied(Op::Exp, negated(std::move(a)));
  Term term{.op = op};
  term.args.push_back(std::move(a));
  return term;
}

Term applied(Op op, Term a, Term b) {
  if (op == Op::Sub) return applied(Op::Add, std::move(a), negated(std::move(b)));
  if (op == Op::AbsDiff) return applied(Op::Abs, applied(Op::Sub, std::move(a), std::move(b)));
  Term term{.op = op};
  term.args.reserve(2);
  term.args.push_back(std::move(a));
  term.args.push_back(std::move(b));
  return term;
}

Term raised(Term base, double power, bool tuned) {
  if (!tuned && power == 1) return base;
  for (Op op : {Op::Inv, Op::Square, Op::Cube, Op::Sqrt, Op::Sixth}) {
    if (!tuned && power * info(op).denominator == info(op).numerator) {
      return applied(op, std::move(base));
    }
  }
  Term term = applied(Op::Pow, std::move(base));
  term.power = power, term.powered = tuned;
  return term;
}

Term times(double k, Term t) {
  t.shift *= k;
  if (t.op != Op::Constant) t.scale *= k, t.scaled = true;
  return t;
}

Term plus(Term t, double k) {
  t.shift += k, t.shifted = true;
  return t;
}

Term negated(Term t) {
  t.shift = -t.shift;
  if (t.op != Op::Constant) t.scale = -t.scale;
  return t;
}

double exponent_of(const Term& term) {
  if (term.op == Op::Pow) return term.power;
  const Operator& op = info(term.op);
  // These two are no powers of a negative value.
  if (op.unit_rule != UnitRule::Power || term.op == Op::Abs || term.op == Op::Cbrt) return 0;
  return 1.0 * op.numerator / op.denominator;
}

Term replaced(const Term& root, int place, Term replacement) {
  Term copy = root;
  std::vector<Term*> nodes;
  list_nodes(copy, nodes);
  *nodes[place] = std::move(replacement);
  return copy;
}

int size_of(const Term& root) { return size_at(root, Place::Outer); }

OperatorSet operators_in(const Term& term) {
  OperatorSet found;
  found.set(static_cast<int>(term.op));
  for (const Term& arg : term.args) found |= operators_in(arg);
  return found;
}

void append_records(const Term& t, std::vector<double>& records) {
  for (const Term& arg : t.args) append_records(arg, records);
  records.insert(records.end(), {1.0 * static_cast<int>(t.op), 1.0 * t.column, t.scale, t.shift,
                                 t.power, 1.0 * t.scaled, 1.0 * t.shifted, 1.0 * t.powered});
}

std::vector<Term> terms_of(std::span<const double> records) {
  std::vector<Term> stack;
  for (; std::ssize(records) >= kRecordWidth; records = records.subspan(kRecordWidth)) {
    const auto r = records;
    Term term{checked_op(static_cast<Index>(r[0])),
              static_cast<int>(r[1]),
              r[2],
              r[3],
              r[4],
              r[5] != 0,
              r[6] != 0,
              r[7] != 0};
    const int arity = term.op == Op::Pow ? 1 : info(term.op).arity;
    if (std::ssize(stack) < arity || term.column < 0) throw std::invalid_argument("no formula");
    std::move(stack.end() - arity, stack.end(), std::back_inserter(term.args));
    stack.resize(stack.size() - arity);
    stack.push_back(std::move(term));
  }
  return stack;
}

int append_steps(const Term& term, std::vector<Step>& steps) {
  const auto push = [&](Step step) {
    steps.push_back(step);
    return static_cast<int>(steps.size()) - 1;
  };
  const auto number = [&](double value) { return push({Op::Constant, -1, -1, value}); };
  if (term.op == Op::Constant) return number(term.shift);
  const int left = term.args.empty() ? term.column : append_steps(term.args[0], steps);
  const int right = term.args.size() == 2 ? append_steps(term.args[1], steps)
                    : term.op == Op::Pow  ? number(term.power)
                                          : -1;
  push({term.op, left, right});
  if (term.scale != 1) append_constant(Op::Mul, term.scale, steps);
  if (term.shift != 0) append_constant(Op::Add, term.shift, steps);
  return static_cast<int>(steps.size()) - 1;
}

Term term_of(std::span<const Step> steps, int step) {
  const auto [op, left, right, value] = steps[step];
  if (op == Op::Column) return column_term(left);
  if (op == Op::Constant) return constant_term(value);
  Term a = term_of(steps, left);
  if (info(op).arity == 1) return applied(op, std::move(a));
  Term b = term_of(steps, right);
  if (op != Op::Pow) return applied(op, std::move(a), std::move(b));
  if (b.op == Op::Constant) return raised(std::move(a), b.shift);
  return applied(Op::Exp, applied(Op::Mul, std::move(b), applied(Op::Log, std::move(a))));
}

}  // namespace hisisso
