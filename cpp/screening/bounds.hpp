// Upper bounds on projection scores, from sums taken in float32 over a truncated basis and over the
// rows up to a stage's end.
#pragma once

#include "screening/kernels.hpp"
#include "screening/stages.hpp"

namespace hisisso {

// Sums restart after this many rows, which keeps their rounding error small on tall tables.
constexpr Index kRowChunk = 256;
constexpr float kEpsilon = 0x1p-24f;

// Bounds are taken for this many streamed operands at once, which spreads the cost of their loops.
constexpr int kBatch = 4;
using Batch = Bundle<float, kBatch>;

// One sweep of a kernel over some of the probes.
struct Pass {
  Index first;
  int count;
  Buffer<float> probes;  // rows x count, in the stages' order
};

// The sums of a pair are laid out as: sum of f, sum of f^2, then f . probe for each probe.
class ScoreBounds {
 public:
  ScoreBounds(const Samples& samples, const Projection& projection, const Stages& stages,
              Index rank);

  Index rank() const { return rank_; }
  Index sums() const { return 2 + std::ssize(probes_); }
  const std::vector<const double*>& probes() const { return probes_; }
  // In the stages' order: the ones of an unweighted intercept (or zeros), then the probes.
  const double* vector(Index k) const { return vectors_[k]; }
  const std::vector<Pass>& passes() const { return passes_; }
  // A sum over rows is off by at most this, times the Cauchy-Schwarz size of its terms.
  float relative_error(Index stage, Index task) const { return parts_[stage][task].relative_error; }
  // The score that a question's bound starts from: all that the later rows could add.
  float unseen(Index stage, Index question) const { return unseen_[stage][question]; }

  // Adds to each question's total a bound on its score in `task`. `size` is at least |f|, and
  // `error` is at least the error of f's product with any unit vector. `sums` is overwritten.
  void add(Index stage, Index task, Batch* sums, const Batch& size, const Batch& error,
           Batch* totals) const;

 private:
  struct Question {
    float weight_sum;  // of |c_j| over the directions in use
    float remainder;   // the length of the rest of c
    float ceiling;     // |c|^2, which no score exceeds
  };
  // The rows of one task up to a stage's end, on which the probes are made orthonormal again.
  struct Part {
    float mean_factor = 0, relative_error = 0;
    std::vector<float> mixing;  // for each probe, the weights of the sum of f and of those up to it
    float amplification = 1;    // of the sums' errors, by the mixing
    std::vector<Question> questions;  // none if the probes are nearly dependent on these rows
    std::vector<float> c, v;          // questions x directions
  };
  struct Moments;
  Part summarise(const Projection& projection, Index task, const Moments& moments,
                 std::span<double> unseen) const;

  Index rank_, fitted_;
  Index skipped_;  // 1 if the weighted intercept is a probe of its own, before the directions
  bool truncated_;
  std::vector<const double*> probes_;
  Grid<double> vectors_;
  std::vector<Pass> passes_;
  std::vector<std::vector<Part>> parts_;  // by stage and task
  std::vector<std::vector<float>> unseen_;
};

}  // namespace hisisso
