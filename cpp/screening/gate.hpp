// One thread's test of which expressions can still reach the selection.
#pragma once

#include <functional>
#include <optional>

#include "screening/bounds.hpp"

namespace hisisso {

class Gate {
 public:
  // Gives the lowest score that a list can still take.
  using Floor = std::function<double(Index list)>;

  Gate(const Samples& samples, const Projection& projection, const Stages& stages, Floor floor);

  const Stages& stages() const { return stages_; }
  const ScoreBounds& bounds() const { return *bounds_; }
  // The higher the floor, the fewer directions are needed to rule most expressions out.
  void choose_rank();
  void read_floors();
  // Whether it is the last stage, or one whose rows hold enough error to rule anything out.
  bool pauses_after(Index stage) const;

  // Not negative for the expressions whose bound reaches a floor. measure(task, sums) writes their
  // sums up to the stage's end, and returns the size and the error that `ScoreBounds::add` takes.
  template <class Sizes, class Measure>
  EIGEN_ALWAYS_INLINE Batch leads(const Sizes& shape, Index stage, Measure measure) {
    Batch *sums = sums_.data(), *totals = totals_.data();
    for (Index q = 0; q < shape.questions; ++q) totals[q] = bounds_->unseen(stage, q) - floors_[q];
    for (Index task = 0; task < shape.tasks; ++task) {
      const auto [size, error] = measure(task, sums);
      bounds_->add(shape, stage, task, sums, size, error, totals);
    }
    Batch lead = totals[0];
    for (Index q = 1; q < shape.questions; ++q) lead = max(lead, totals[q]);
    return lead;
  }

 private:
  const Samples& samples_;
  const Projection& projection_;
  const Stages& stages_;
  Floor floor_;
  std::optional<ScoreBounds> bounds_;
  std::vector<float> floors_;  // by question
  Buffer<Batch> sums_, totals_;
};

}  // namespace hisisso
