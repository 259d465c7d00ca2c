// Upper bounds on projection scores, from sums taken in float32 over a truncated basis.
#pragma once

#include "screening/kernels.hpp"
#include "screening/projection.hpp"

namespace hisisso {

// Sums restart after this many rows, which keeps their rounding error small on tall tables.
constexpr Index kRowChunk = 256;
constexpr float kEpsilon = 0x1p-24f;

// One sweep of a kernel over some of the probes.
struct Pass {
  Index first;
  int count;
  Buffer<float> probes;  // rows x count
};

// The sums of a pair are laid out as: sum of f, sum of f^2, then f . probe for each probe.
class ScoreBounds {
 public:
  ScoreBounds(const Samples& samples, const Projection& projection, Index rank);

  Index rank() const { return rank_; }
  Index sums() const { return 2 + std::ssize(probes_); }
  const std::vector<const double*>& probes() const { return probes_; }
  const std::vector<Pass>& passes() const { return passes_; }
  // A sum over rows is off by at most this, times the Cauchy-Schwarz size of its terms.
  float relative_error(Index task) const { return tasks_[task].relative_error; }

  // Adds to each question's total a bound on its score in `task`. `size` is at least |f|, and
  // `error` is at least the error of f's product with any unit vector.
  void add(Index task, const Floats* sums, Floats size, Floats error, Floats* totals) const;

 private:
  struct Question {
    float weight_sum;  // of |c_j| over the directions in use
    float remainder;   // the length of the rest of c
    float ceiling;     // |c|^2, which no score exceeds
  };
  struct Task {
    float mean_factor, relative_error;
    std::vector<Question> questions;
    std::vector<float> c, v;  // questions x directions
  };
  Task summarise(const Samples& samples, const Projection& projection, Index task) const;

  Index rank_, fitted_;
  Index skipped_;  // 1 if the weighted intercept is a probe of its own, before the directions
  bool truncated_;
  std::vector<const double*> probes_;
  std::vector<Pass> passes_;
  std::vector<Task> tasks_;
};

}  // namespace hisisso
