// The rows of a classification, regrouped so that each class of each task is contiguous.
#pragma once

#include "fitting/least_squares.hpp"

namespace hisisso {

// Points this close, in standard deviations, are tied.
constexpr double kTied = 1e-6;

struct Group {
  int label;
  Index start, count, padded;
  bool convex;  // if not, it has no hull for other classes' rows to lie in

  Index end() const { return start + count; }
};

// A few descriptors on the regrouped rows.
struct Points {
  int dimension;
  const double* columns[kMaxDimension];
};

class Groups {
 public:
  // Rows with a negative label are left out. `convex` is 0 on the rows of a class without a hull.
  Groups(const Samples& samples, std::span<const int> labels, std::span<const int> convex);

  Index length() const { return std::ssize(source_); }
  // For each task, the classes that it has.
  const std::vector<std::vector<Group>>& tasks() const { return tasks_; }
  // They add up to 1 over all rows, and are zero on padding.
  const double* weights() const { return weights_.data(); }
  // The caller's row at each position.
  Index row(Index position) const { return rows_[position]; }
  // The most other classes that a row's task has.
  double rivals() const { return rivals_; }

  // From a standardised descriptor to one of mean 0 and variance 1 in each task.
  void gather(const double* standardised, double* out) const;
  // The descriptor's standard deviation in a task.
  double deviation(Index task, const Spread& spread) const {
    return spread.norm / root_norms_[task];
  }
  // How near a point may be to a hull, in standard deviations, before it counts as inside.
  double tolerance(Index task, const Spread& spread, double margin) const;

 private:
  std::vector<std::vector<Group>> tasks_;
  std::vector<Index> source_, rows_;
  std::vector<double> factors_, root_norms_;
  Buffer<double> weights_;
  double rivals_ = 1;
};

// A loss that orders by `share` of the rows first, and by `tie_break` within that. Both are in [0,
// 1].
double ranked_loss(double share, double tie_break);
// The share and the tie-break of such a loss.
std::pair<double, double> unranked(double loss);
// No larger share can have a loss within `bar`.
double share_within(double bar);

}  // namespace hisisso
