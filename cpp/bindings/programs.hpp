// A program crosses from Python as four arrays, with one entry for each step.
#pragma once

#include "bindings/common.hpp"
#include "expressions/program.hpp"

namespace hisisso::bindings {

inline std::vector<Step> steps_of(const Array<int>& ops, const Array<int>& left,
                                  const Array<int>& right, const Array<double>& values) {
  const Index count = ops.size();
  require(left.size() == count && right.size() == count && values.size() == count,
          "the program's arrays differ in length");
  std::vector<Step> steps;
  for (Index i = 0; i < count; ++i) {
    steps.push_back({checked_op(ops.data()[i]), left.data()[i], right.data()[i], values.data()[i]});
  }
  return steps;
}

}  // namespace hisisso::bindings
