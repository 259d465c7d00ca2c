// The products of columns that convert one unit into another.
#pragma once

#include <unordered_map>

#include "genetic/tree.hpp"
#include "support/hash.hpp"

namespace hisisso {

class Monomials {
 public:
  // Short products and quotients of the columns, by those of the two operators that are allowed.
  Monomials(std::span<const UnitTag> columns, std::span<const Op> operators);
  // Appends a random one and an operator, so that the last subtree of `genes` goes from the unit
  // `from` to `to`. False if none is known.
  bool convert(Genes& genes, UnitTag from, UnitTag to, Random& random) const;

 private:
  std::vector<Op> operators_;
  std::unordered_map<UnitTag, std::vector<Genes>> by_unit_;
};

}  // namespace hisisso
