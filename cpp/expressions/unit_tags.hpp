// Unit arithmetic without a table, for searches that build formulas one by one.
#pragma once

#include "expressions/units.hpp"

namespace hisisso {

// A unit, projected at random into the integers modulo a 61-bit prime. Products, quotients and
// roots stay exact there, and two different units have one tag with a chance of 2^-61.
using UnitTag = std::uint64_t;

UnitTag tag_of(const Unit& unit);
// The tag of op(a, b), given operands that the operator accepts.
UnitTag tag_of(Op op, UnitTag a, UnitTag b);
UnitTag raised(UnitTag a, int numerator, int denominator);

}  // namespace hisisso
