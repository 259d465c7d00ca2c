#include "expressions/unit_tags.hpp"

#include "support/hash.hpp"

namespace hisisso {
namespace {

constexpr UnitTag kPrime = (UnitTag{1} << 61) - 1;

UnitTag negative(UnitTag a) { return (kPrime - a) % kPrime; }

UnitTag product(UnitTag a, UnitTag b) {
  UnitTag result = 0;
  for (; b > 0; b >>= 1, a = 2 * a % kPrime) result = (result + (b & 1) * a) % kPrime;
  return result;
}

UnitTag times(UnitTag a, Index factor) {
  return product(factor < 0 ? negative(a) : a, static_cast<UnitTag>(std::abs(factor)));
}

// By Fermat's little theorem.
UnitTag inverse(UnitTag a) {
  UnitTag result = 1;
  for (UnitTag power = kPrime - 2; power > 0; power >>= 1, a = product(a, a)) {
    if (power & 1) result = product(result, a);
  }
  return result;
}

}  // namespace

UnitTag tag_of(const Unit& unit) {
  Random random(3);
  UnitTag tag = 0;
  for (Index numerator : unit.numerators) {
    tag = (tag + times(random.bits() % kPrime, numerator)) % kPrime;
  }
  return unit.denominator == 1 ? tag : product(tag, inverse(unit.denominator));
}

UnitTag tag_of(Op op, UnitTag a, UnitTag b) {
  switch (info(op).unit_rule) {
    case UnitRule::Same:
      return a;
    case UnitRule::Product:
      return (a + b) % kPrime;
    case UnitRule::Quotient:
      return (a + negative(b)) % kPrime;
    case UnitRule::Power:
      return raised(a, info(op).numerator, info(op).denominator);
    case UnitRule::Leaf:
    case UnitRule::None:
    case UnitRule::Exponent:
      break;
  }
  return 0;
}

UnitTag raised(UnitTag a, int numerator, int denominator) {
  // Of a + k kPrime, one is a multiple of the denominator. Its quotient is summed in parts.
  const UnitTag whole = times(a, numerator), below = denominator;
  UnitTag k = 0;
  while ((whole % below + k * (kPrime % below)) % below != 0) ++k;
  return whole / below + k * (kPrime / below) + (whole % below + k * (kPrime % below)) / below;
}

}  // namespace hisisso
