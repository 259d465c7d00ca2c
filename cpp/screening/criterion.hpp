// What makes an expression worth selecting.
#pragma once

#include "fitting/samples.hpp"

namespace hisisso {

class Criterion {
 public:
  virtual ~Criterion() = default;
  // Each list is a separate ranking, filled in the same pass over the space.
  virtual Index lists() const { return 1; }
  // Writes a loss in [0, 1] for each list, given a standardised descriptor and its spread in each
  // task. `work` is the calling thread's, to use at will.
  virtual void losses(const double* descriptor, const Spread* spreads, double* out,
                      std::vector<double>& work) const = 0;
};

}  // namespace hisisso
