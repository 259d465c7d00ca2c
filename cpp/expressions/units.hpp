// Units as exact rational exponents, each distinct one known by a number.
#pragma once

#include <map>
#include <tuple>

#include "expressions/operators.hpp"

namespace hisisso {

// The unit with exponents numerators[i] / denominator.
struct Unit {
  std::vector<Index> numerators;
  Index denominator = 1;
  auto operator<=>(const Unit&) const = default;
};

class UnitTable {
 public:
  static constexpr int kDimensionless = 0;

  explicit UnitTable(Index symbols) { intern({std::vector<Index>(symbols), 1}); }
  int intern(Unit unit);
  // The unit of op(a, b), given operands that the operator accepts.
  int result(Op op, int a, int b);

 private:
  Unit derive(const Operator& op, const Unit& a, const Unit& b) const;

  std::vector<Unit> units_;
  std::map<Unit, int> numbers_;
  std::map<std::tuple<Op, int, int>, int> results_;
};

}  // namespace hisisso
