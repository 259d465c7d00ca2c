// Least squares on a few standardised columns, task by task, by QR.
#pragma once

#include "fitting/samples.hpp"

namespace hisisso {

// A column counts as dependent on those before it when 1 - R^2 is below this.
constexpr double kPivotFloor = 1e-10;
constexpr int kMaxDimension = 12;

class LeastSquares {
 public:
  LeastSquares(const Samples& samples, Index terms);

  // Within a task, a dependent column gets no coefficient. False if one is dependent in every task.
  // If the samples ask for shared signs, neither does a column that would break them.
  bool fit(const double* const* columns, const double* target);
  // The same with any signs, and in each task without the terms whose bits `dropped` has.
  bool fit_freely(const double* const* columns, const double* target,
                  std::span<const unsigned> dropped = {});

  Index terms() const { return terms_; }
  Index tasks() const { return std::ssize(samples_.tasks()); }
  double slope(Index task, Index term) const;
  // An entry of R.
  double triangle(Index task, Index row, Index column) const {
    return triangle_[at(task, row, column)];
  }
  double squared_error() const { return squared_error_; }
  const double* residual() const { return residual_.data(); }
  // Row k is the k-th column of Q in every task, or zero where that column is dependent.
  const Grid<double>& basis() const { return basis_; }
  // Q'y
  std::span<const double> projections(Index task) const;
  // Row `term` of the inverse of R. It maps Q'y to that term's coefficient, and in Q's coordinates
  // it points along what only that term can fit.
  std::vector<double> dual(Index task, Index term) const;

 private:
  bool orthogonalise(Index task, Index term);
  Index at(Index task, Index row, Index column) const {
    return (task * terms_ + row) * terms_ + column;
  }

  const Samples& samples_;
  Index terms_;
  Grid<double> basis_;
  Buffer<double> residual_;
  std::vector<double> triangle_, projections_;
  double squared_error_ = 0;
};

// A fitted model in the caller's units and row order.
struct LinearFit {
  std::vector<double> coefficients;  // tasks x terms
  std::vector<double> intercepts, residuals, leverages;
};

// `descriptors` are laid out but not standardised.
LinearFit fit_linear(const Samples& samples, const Grid<double>& descriptors, const Target& target);

// Standardises `descriptors` and fits them, `freely` if with any signs. `spreads` receives terms x
// tasks entries.
LeastSquares factorise(const Samples& samples, const Grid<double>& descriptors,
                       const Target& target, std::vector<Spread>& spreads, bool freely);

}  // namespace hisisso
