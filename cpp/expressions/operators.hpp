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
  Abs, Sixth, Sin, Cos, Tan, Cauchy, LogAbs, Neg, Pow,
};
// clang-format on

enum class UnitRule { Leaf, Same, Product, Quotient, Power, None, Exponent };

// Where the last operand must lie. An angle must be small enough for rounding to leave its phase.
enum class Domain { All, NonZero, NonNegative, Positive, Angle };
constexpr double kLargestAngle = 1e6;

struct Operator {
  Op op;
  std::string_view name;
  int arity;
  UnitRule unit_rule;
  Domain domain = Domain::All;
  int numerator = 1, denominator = 1;  // of the power, for UnitRule::Power
  bool searchable = true;
};

inline constexpr std::array kOperators{
    Operator{Op::Column, "column", 0, UnitRule::Leaf, Domain::All, 1, 1, false},
    Operator{Op::Constant, "constant", 0, UnitRule::Leaf, Domain::All, 1, 1, false},
    Operator{Op::Add, "add", 2, UnitRule::Same},
    Operator{Op::Sub, "sub", 2, UnitRule::Same},
    Operator{Op::Mul, "mul", 2, UnitRule::Product},
    Operator{Op::Div, "div", 2, UnitRule::Quotient, Domain::NonZero},
    Operator{Op::AbsDiff, "abs_diff", 2, UnitRule::Same},
    Operator{Op::Inv, "inv", 1, UnitRule::Power, Domain::NonZero, -1},
    Operator{Op::Square, "square", 1, UnitRule::Power, Domain::All, 2},
    Operator{Op::Cube, "cube", 1, UnitRule::Power, Domain::All, 3},
    Operator{Op::Sqrt, "sqrt", 1, UnitRule::Power, Domain::NonNegative, 1, 2},
    Operator{Op::Cbrt, "cbrt", 1, UnitRule::Power, Domain::All, 1, 3},
    Operator{Op::Exp, "exp", 1, UnitRule::None},
    Operator{Op::NegExp, "neg_exp", 1, UnitRule::None},
    Operator{Op::Log, "log", 1, UnitRule::None, Domain::Positive},
    Operator{Op::Abs, "abs", 1, UnitRule::Power},
    Operator{Op::Sixth, "sixth", 1, UnitRule::Power, Domain::All, 6},
    Operator{Op::Sin, "sin", 1, UnitRule::None, Domain::Angle},
    Operator{Op::Cos, "cos", 1, UnitRule::None, Domain::Angle},
    Operator{Op::Tan, "tan", 1, UnitRule::None, Domain::Angle},
    Operator{Op::Cauchy, "cauchy", 1, UnitRule::None},
    Operator{Op::LogAbs, "log_abs", 1, UnitRule::None, Domain::NonZero},
    Operator{Op::Neg, "neg", 1, UnitRule::Power, Domain::All, 1, 1, false},
    Operator{Op::Pow, "pow", 2, UnitRule::Exponent, Domain::All, 1, 1, false},
};

constexpr const Operator& info(Op op) { return kOperators[static_cast<int>(op)]; }

// Throws unless `code` is in the table.
Op checked_op(Index code);

// out = op(a, b) over a padded length; b is not read by a unary operator. A result that is not
// finite becomes NaN, so that no later step can hide it. `out` may be an operand.
template <class T>
void apply(Op op, const T* a, const T* b, T* out, Index length);

// The chain rule for out = op(a, b): adds d_out times each partial derivative to d_a and d_b.
template <class T>
void pull_back(Op op, const T* a, const T* b, const T* out, const T* d_out, T* d_a, T* d_b,
               Index length);

}  // namespace hisisso
