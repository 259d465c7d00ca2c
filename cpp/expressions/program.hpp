// A formula as a flat graph, and its values and derivatives on a table.
#pragma once

#include "expressions/operators.hpp"
#include "support/parallel.hpp"

namespace hisisso {

// Operands are earlier steps. A column reads column `left`.
struct Step {
  Op op;
  int left = -1, right = -1;
  double value = 0;
};

struct Program {
  std::vector<Step> steps;
  std::vector<const double*> columns;
  Index rows = 0;
};

// Appends op(the last step, value).
inline void append_constant(Op op, double value, std::vector<Step>& steps) {
  const int last = static_cast<int>(steps.size()) - 1;
  steps.insert(steps.end(), {{Op::Constant, -1, -1, value}, {op, last, last + 1}});
}

// Throws unless every step reads earlier steps, or one of so many columns.
void check_steps(std::span<const Step> steps, Index columns);

// Writes one row of `out` for each step in `outputs`: its values, NaN where it is undefined.
void evaluate(const Program& program, std::span<const int> outputs, double* out, const Team& team);

// The same, for the derivative of the last step with respect to each step in `outputs`.
void differentiate(const Program& program, std::span<const int> outputs, double* out,
                   const Team& team);

}  // namespace hisisso
