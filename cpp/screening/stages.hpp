// The order in which the sieve takes the rows, and where it pauses to rule expressions out.
//
// A fit's least squared error on some of the rows is a lower bound of that on all. So the rows that
// hold most of the residuals come first.
#pragma once

#include "screening/projection.hpp"

namespace hisisso {

class Stages {
 public:
  // The order suits the `hardest` list: that with the highest bar, which needs the most rows.
  Stages(const Samples& samples, const Projection& projection, Index hardest);

  // The last stage has all the rows.
  Index size() const { return std::ssize(ends_); }
  // How many of a task's rows are taken by the end of a stage: whole registers, or all of them.
  Index end(Index stage, Index task) const { return stage < 0 ? 0 : ends_[stage][task]; }
  // Where each place's row is in the samples' layout. Rows stay within their task.
  const int* order() const { return order_.data(); }
  template <class T>
  void gather(const double* values, T* out) const {
    for (const int row : order_) *out++ = static_cast<T>(values[row]);
  }
  // A question's residual, in this order.
  const double* residual(Index question) const { return residuals_[question]; }

 private:
  std::vector<int> order_;
  std::vector<std::vector<Index>> ends_;
  Grid<double> residuals_;
};

}  // namespace hisisso
