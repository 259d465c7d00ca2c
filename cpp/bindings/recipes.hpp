// Expressions cross into Python as rows of (operator, left, right).
#pragma once

#include "bindings/common.hpp"
#include "expansion/space.hpp"

namespace hisisso::bindings {

inline std::tuple<int, int, int> tuple_of(const Recipe& recipe) {
  return {static_cast<int>(recipe.op), recipe.left, recipe.right};
}

inline std::vector<Recipe> recipes_of(const Space& space, const Array<Index>& rows) {
  require(rows.ndim() == 2 && rows.shape(1) == 3, "expected rows of (operator, left, right)");
  std::vector<Recipe> recipes;
  for (const Index* row = rows.data(); row < rows.data() + rows.size(); row += 3) {
    recipes.push_back({checked_op(row[0]), static_cast<int>(row[1]), static_cast<int>(row[2])});
    space.check(recipes.back());
  }
  return recipes;
}

}  // namespace hisisso::bindings
