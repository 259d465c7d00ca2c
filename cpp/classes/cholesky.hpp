// A positive definite system of up to a few hundred unknowns. At these sizes Eigen's blocked
// factorisation takes three times as long, most of it in packing its blocks.
#pragma once

#include "support/buffer.hpp"

namespace hisisso {

class Cholesky {
 public:
  void resize(Index size);
  // To be filled from the diagonal down.
  double* column(Index j) { return matrix_[j]; }
  // Entry j of the right-hand side, which is one more row of the matrix.
  double& right(Index j) { return matrix_[j][size_]; }
  // Overwrites the system, and gives the solution's product with the right-hand side. That is NaN
  // if the matrix is not positive definite.
  double solve();
  const double* solution() const { return solution_.data(); }

 private:
  void subtract_earlier(Index first);

  Index size_ = -1;
  Grid<double> matrix_;
  Buffer<double> solution_;
};

}  // namespace hisisso
