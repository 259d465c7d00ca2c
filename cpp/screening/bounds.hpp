// Upper bounds on projection scores, from sums taken in float32 over a truncated basis and over the
// rows up to a stage's end.
#pragma once

#include <cmath>

#include "screening/kernels.hpp"
#include "screening/stages.hpp"

namespace hisisso {

// Sums restart after this many rows, which keeps their rounding error small on tall tables.
constexpr Index kRowChunk = 256;
constexpr float kEpsilon = 0x1p-24f;

// So far below the square of any error but none that it lifts a bound to its ceiling.
constexpr float kNoRoom = 0x1p-125f;

// Bounds are taken for this many streamed operands at once, which spreads the cost of their loops.
constexpr int kBatch = 4;
using Batch = Bundle<float, kBatch>;

// One sweep of a kernel over some of the probes.
struct Pass {
  Index first;
  int count;
  Buffer<float> probes;  // rows x count, in the stages' order
};

// The lengths of the loops in a bound.
struct Shape {
  Index tasks, questions, rank, fitted;
  Index skipped;  // 1 if the weighted intercept is a probe of its own, before the directions
  bool truncated;
  bool operator==(const Shape&) const = default;
};

// Those of every search's first term, as constants: there the loops would cost more than the rest.
struct FirstTerm {
  static constexpr Index tasks = 1, questions = 1, rank = 1, fitted = 0, skipped = 0;
  static constexpr bool truncated = false;
  static constexpr Shape kShape{tasks, questions, rank, fitted, skipped, truncated};
};

// The sums of a pair are laid out as: sum of f, sum of f^2, then f . probe for each probe.
class ScoreBounds {
 public:
  ScoreBounds(const Samples& samples, const Projection& projection, const Stages& stages,
              Index rank);

  const Shape& shape() const { return shape_; }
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
  template <class Sizes>
  void add(const Sizes& shape, Index stage, Index task, Batch* sums, const Batch& size,
           const Batch& error, Batch* totals) const;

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

  Shape shape_;
  std::vector<const double*> probes_;
  Grid<double> vectors_;
  std::vector<Pass> passes_;
  std::vector<std::vector<Part>> parts_;  // by stage and task
  std::vector<std::vector<float>> unseen_;
};

template <class Sizes>
EIGEN_ALWAYS_INLINE void ScoreBounds::add(const Sizes& shape, Index stage, Index task, Batch* sums,
                                          const Batch& size, const Batch& raw_error,
                                          Batch* totals) const {
  const Part& part = parts_[stage][task];
  if (part.questions.empty()) return;
  const float* mixing = part.mixing.data() + part.mixing.size();
  for (Index j = shape.skipped + shape.rank; j > 0 && !part.mixing.empty(); --j) {
    mixing -= j + 1;
    Batch mixed = sums[0] * mixing[0];
    for (Index k = 1; k <= j; ++k) mixed = mul_add(sums[1 + k], mixing[k], mixed);
    sums[1 + j] = mixed;
  }
  const Batch *s = sums + 2 + shape.skipped, error = raw_error * part.amplification;
  // The error of |f|^2 less the squares of k of its projections.
  const auto slack = [&](Index k) {
    const float count = static_cast<float>(k);
    return error * (1 + std::sqrt(count)) * mul_add(error, count + 1, size + size);
  };
  Batch unfitted = sub_mul(sums[0] * part.mean_factor, sums[0], sums[1]);
  for (Index j = -shape.skipped; j < shape.fitted; ++j) unfitted = sub_mul(s[j], s[j], unfitted);
  // A residual's remainder meets only the part of f outside the directions in use.
  Batch outside = 0.f;
  if (shape.truncated) {
    outside = unfitted + slack(shape.rank + 1);
    for (Index j = shape.fitted; j < shape.rank; ++j) outside = sub_mul(s[j], s[j], outside);
    outside = sqrt(max(outside, 0.f));
  }
  unfitted = unfitted - slack(shape.fitted + 1);
  const float *c = part.c.data(), *v = part.v.data();
  for (Index q = 0; q < shape.questions; ++q) {
    const Question& question = part.questions[q];
    Batch along = 0.f, freed = 0.f;
    for (Index j = 0; j < shape.rank; ++j) along = mul_add(s[j], *c++, along);
    for (Index j = 0; j < shape.fitted; ++j) freed = mul_add(s[j], *v++, freed);
    along = mul_add(error, question.weight_sum, abs(along));
    if (shape.truncated) along = mul_add(outside, question.remainder, along);
    const Batch room = shape.fitted ? mul_add(freed, freed, unfitted) : unfitted;
    totals[q] = totals[q] + min(along * along / max(room, kNoRoom), question.ceiling);
  }
}

}  // namespace hisisso
