// What makes an expression worth selecting.
#pragma once

#include "support/buffer.hpp"

namespace hisisso {

class Criterion {
 public:
  virtual ~Criterion() = default;
  // Each list is a separate ranking, filled in the same pass over the space.
  virtual Index lists() const { return 1; }
  // Writes a loss in [0, 1] for each list, given a standardised descriptor. `work` is the calling
  // thread's, to use at will. A loss above that list's `bar` need only be known to be so.
  virtual void losses(const double* descriptor, const double* bars, double* out,
                      std::vector<double>& work) const = 0;
};

}  // namespace hisisso
