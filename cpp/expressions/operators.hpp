// The operator table: what each operator is called, takes, and does to units and values.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "support/buffer.hpp"

namespace hisisso {

// Ties between equally simple expressions go to the earlier operator.
// clang-format off
enum class Op : std::uint8_t {
  Column, Constant, Add, Sub, Mul, Div, AbsDiff, Inv, Square, Cube, Sqrt, Cbrt, Exp, NegExp, Log,
  Abs, Sixth, Sin, Cos, Tan, Cauchy, LogAbs, Tanh, Neg, Pow,
};
// clang-format on

enum class UnitRule { Leaf, Same, Product, Quotient, Power, None, Exponent };

// Where the last operand must lie. An angle must be small enough for rounding to leave its phase.
enum class Domain { All, NonZero, NonNegative, Positive, Angle };
constexpr double kLargestAngle = 1e6;

// How screening may take sums over the values of a o b without computing them. Under `Other` each
// expression is evaluated, which is always right and many times slower.
enum class Pairing { Other, Sum, Difference, Gap, Product, Quotient };

enum class Commutes : bool { No, Yes };

struct Operator {
  Op op;
  std::string_view name;
  int arity;
  UnitRule unit_rule;
  Domain domain;
  int numerator = 1, denominator = 1;  // of the power, for UnitRule::Power
  bool commutes = false;
  Pairing pairing = Pairing::Other;
  bool searchable = true;

  constexpr bool adds() const {
    return pairing == Pairing::Sum || pairing == Pairing::Difference || pairing == Pairing::Gap;
  }
  constexpr Operator unsearchable() const {
    Operator copy = *this;
    copy.searchable = false;
    return copy;
  }
};

// The rows of the table. Nothing has a default, so a new operator states every fact.
namespace row {

constexpr Operator leaf(Op op, std::string_view name) {
  return Operator{op, name, 0, UnitRule::Leaf, Domain::All}.unsearchable();
}
constexpr Operator power(Op op, std::string_view name, Domain domain, int above, int below) {
  return {op, name, 1, UnitRule::Power, domain, above, below};
}
constexpr Operator function(Op op, std::string_view name, Domain domain) {
  return {op, name, 1, UnitRule::None, domain};
}
constexpr Operator binary(Op op, std::string_view name, UnitRule rule, Domain domain,
                          Commutes commutes, Pairing pairing) {
  return {op, name, 2, rule, domain, 1, 1, commutes == Commutes::Yes, pairing};
}

}  // namespace row

// clang-format off
inline constexpr std::array kOperators{
  row::leaf(Op::Column, "column"),
  row::leaf(Op::Constant, "constant"),
  row::binary(Op::Add, "add", UnitRule::Same, Domain::All, Commutes::Yes, Pairing::Sum),
  row::binary(Op::Sub, "sub", UnitRule::Same, Domain::All, Commutes::No, Pairing::Difference),
  row::binary(Op::Mul, "mul", UnitRule::Product, Domain::All, Commutes::Yes, Pairing::Product),
  row::binary(Op::Div, "div", UnitRule::Quotient, Domain::NonZero, Commutes::No, Pairing::Quotient),
  row::binary(Op::AbsDiff, "abs_diff", UnitRule::Same, Domain::All, Commutes::Yes, Pairing::Gap),
  row::power(Op::Inv, "inv", Domain::NonZero, -1, 1),
  row::power(Op::Square, "square", Domain::All, 2, 1),
  row::power(Op::Cube, "cube", Domain::All, 3, 1),
  row::power(Op::Sqrt, "sqrt", Domain::NonNegative, 1, 2),
  row::power(Op::Cbrt, "cbrt", Domain::All, 1, 3),
  row::function(Op::Exp, "exp", Domain::All),
  row::function(Op::NegExp, "neg_exp", Domain::All),
  row::function(Op::Log, "log", Domain::Positive),
  row::power(Op::Abs, "abs", Domain::All, 1, 1),
  row::power(Op::Sixth, "sixth", Domain::All, 6, 1),
  row::function(Op::Sin, "sin", Domain::Angle),
  row::function(Op::Cos, "cos", Domain::Angle),
  row::function(Op::Tan, "tan", Domain::Angle),
  row::function(Op::Cauchy, "cauchy", Domain::All),
  row::function(Op::LogAbs, "log_abs", Domain::NonZero),
  row::function(Op::Tanh, "tanh", Domain::All),
  row::power(Op::Neg, "neg", Domain::All, 1, 1).unsearchable(),
  row::binary(Op::Pow, "pow", UnitRule::Exponent, Domain::All, Commutes::No, Pairing::Other)
      .unsearchable(),
};
// clang-format on

static_assert(
    [] {
      int code = 0;
      for (const Operator& entry : kOperators) {
        if (static_cast<int>(entry.op) != code++) return false;
      }
      return code == static_cast<int>(Op::Pow) + 1;
    }(),
    "the table lists every Op in order, and Pow is the last");

constexpr const Operator& info(Op op) { return kOperators[static_cast<int>(op)]; }

// Throws unless `code` is in the table.
Op checked_op(Index code);

// out = op(a, b) over a padded length; b is not read by a unary operator. A result that is not
// finite becomes NaN, so that no later step can hide it. `out` may be an operand.
template <class T>
void apply(Op op, const T* a, const T* b, T* out, Index length);

// The same for one value.
double apply(Op op, double a, double b);

// The chain rule for out = op(a, b): adds d_out times each partial derivative to d_a and d_b.
template <class T>
void pull_back(Op op, const T* a, const T* b, const T* out, const T* d_out, T* d_a, T* d_b,
               Index length);

}  // namespace hisisso
