// Descriptors that are selected already, which a new one must not resemble too closely.
#pragma once

#include "expansion/space.hpp"

namespace hisisso {

class Crowd {
 public:
  // The correlation of two descriptors is the mean over the tasks, and may be `limit` in size.
  Crowd(const Space& space, std::span<const Recipe> members, double limit);

  bool admits(const double* standardised) const;
  // Goes through the `applicants` in order, and takes in each that it admits until it has `count`
  // of them. Gives their positions.
  std::vector<Index> admit(std::span<const Recipe> applicants, Index count);

 private:
  Buffer<double> standardised(const Recipe& recipe);

  const Space& space_;
  Grid<double> scratch_;
  std::vector<Buffer<double>> members_;
  double limit_;
};

}  // namespace hisisso
