#include "support/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#ifdef __linux__
#include <sched.h>
#endif

namespace hisisso {
namespace {

// A team runs on all the cores of its caller. Under OMP_PROC_BIND the runtime would bind every
// team to the same first cores, or to just one if it was loaded by a thread that was already bound.
class CallersCores {
#ifdef __linux__
 public:
  void adopt() const {
    if (bound_) sched_setaffinity(0, sizeof cores_, &cores_);
  }

 private:
  cpu_set_t cores_;
  bool bound_ = sched_getaffinity(0, sizeof cores_, &cores_) == 0 &&
                omp_get_proc_bind() != omp_proc_bind_false;
#else
 public:
  void adopt() const {}
#endif
};

}  // namespace

int default_threads() { return omp_get_max_threads(); }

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
    CallersCores cores;
#pragma omp parallel num_threads(team.threads)
    {
      cores.adopt();
      work(omp_get_thread_num());
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hisisso
