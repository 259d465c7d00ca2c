#include "support/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace hisisso {

void parallel_for(Index begin, Index end, const Team& team,
                  const std::function<void(Index, int)>& body) {
  std::atomic<Index> next = begin;
  std::exception_ptr failure;
  std::once_flag failed;
  const auto work = [&](int thread) {
    try {
      for (Index item = next++; item < end; item = next++) {
        if (thread == 0 && team.poll) team.poll();
        body(item, thread);
      }
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
      next = end;
    }
  };
  // One thread stays out of OpenMP altogether, which makes it safe in a forked process.
  if (team.threads <= 1 || end - begin <= 1) {
    work(0);
  } else {
#pragma omp parallel num_threads(team.threads)
    work(omp_get_thread_num());
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hisisso
