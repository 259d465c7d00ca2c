// The one parallel loop of the engine.
#pragma once

#include <functional>

#include "support/buffer.hpp"

namespace hisisso {

struct Team {
  int threads = 1;
  // Called on the calling thread between items, a few times a second. It throws to stop the work.
  std::function<void()> poll;

  // Fewer threads for work, in arithmetic operations, that would not repay waking them.
  Team sized_for(double work) const { return {work < 5e5 ? 1 : threads, poll}; }
};

// OpenMP's team size for the calling thread: OMP_NUM_THREADS, unless the program has set another.
int default_threads();

// Calls body(item, thread) for each item in [begin, end), starting them in ascending order.
// The first exception stops the loop and is rethrown.
void parallel_for(Index begin, Index end, const Team& team,
                  const std::function<void(Index item, int thread)>& body);

}  // namespace hisisso
