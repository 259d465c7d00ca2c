#include "expressions/units.hpp"

#include <numeric>
#include <stdexcept>

namespace hisisso {

int UnitTable::intern(Unit unit) {
  constexpr Index kLargest = Index{1} << 30;  // so that products of two never overflow
  if (unit.denominator < 1 ||
      (!units_.empty() && unit.numerators.size() != units_[0].numerators.size())) {
    throw std::invalid_argument("malformed unit");
  }
  Index common = unit.denominator;
  for (Index numerator : unit.numerators) common = std::gcd(common, numerator);
  unit.denominator /= common;
  for (Index& numerator : unit.numerators) {
    numerator /= common;
    if (std::abs(numerator) > kLargest || unit.denominator > kLargest) {
      throw std::invalid_argument("The exponents of the units have too many digits to combine.");
    }
  }
  const auto [place, added] = numbers_.try_emplace(unit, static_cast<int>(units_.size()));
  if (added) units_.push_back(std::move(unit));
  return place->second;
}

Unit UnitTable::derive(const Operator& op, const Unit& a, const Unit& b) const {
  const bool power = op.unit_rule == UnitRule::Power;
  const Index of_a = power ? op.numerator : b.denominator;
  const Index of_b = power ? 0 : op.unit_rule == UnitRule::Product ? a.denominator : -a.denominator;
  Unit unit{a.numerators, a.denominator * (power ? op.denominator : b.denominator)};
  for (std::size_t i = 0; i < unit.numerators.size(); ++i) {
    unit.numerators[i] = a.numerators[i] * of_a + b.numerators[i] * of_b;
  }
  return unit;
}

int UnitTable::result(Op op, int a, int b) {
  if (info(op).unit_rule == UnitRule::Same) return a;
  if (info(op).unit_rule == UnitRule::None) return kDimensionless;
  const auto [place, added] = results_.try_emplace({op, a, b});
  if (added) place->second = intern(derive(info(op), units_[a], units_[b]));
  return place->second;
}

}  // namespace hisisso
