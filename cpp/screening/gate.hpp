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

  // Calls take(task, from, to) for the rows up to a pause, and then rule_out(stage), for as long as
  // that says that any expression is left. With `at_once`, the only pause is after all rows.
  template <class Take, class RuleOut>
  EIGEN_ALWAYS_INLINE void by_stages(bool at_once, Take take, RuleOut rule_out) const {
    for (Index stage = 0, done = -1; stage < stages_.size(); ++stage) {
      if (stage + 1 < stages_.size() && (at_once || !can_rule_out(stage))) continue;
      for (Index task = 0; task < std::ssize(samples_.tasks()); ++task) {
        take(task, stages_.end(done, task), stages_.end(stage, task));
      }
      if (!rule_out(done = stage)) return;
    }
  }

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
  // Whether the rows up to a stage's end hold enough error for that.
  bool can_rule_out(Index stage) const;

  const Samples& samples_;
  const Projection& projection_;
  const Stages& stages_;
  Floor floor_;
  std::optional<ScoreBounds> bounds_;
  std::vector<float> floors_;  // by question
  Buffer<Batch> sums_, totals_;
};

}  // namespace hisisso
