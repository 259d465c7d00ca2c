// A program crosses from Python as four arrays, with one entry for each step.
#pragma once

#include "bindings/common.hpp"
#include "expressions/intervals.hpp"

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

inline std::vector<Bounds> ranges_of(const Array<double>& rows) {
  require(rows.ndim() == 2 && rows.shape(1) == 2, "expected rows of (low, high)");
  std::vector<Bounds> ranges;
  for (Index i = 0; i < rows.shape(0); ++i) ranges.push_back({rows.at(i, 0), rows.at(i, 1)});
  return ranges;
}

}  // namespace hisisso::bindings
